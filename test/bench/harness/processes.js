import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** The kernel gives CPU time in hundredths of a second, whatever its own tick. */
const TICKS_PER_SECOND = 100;
const GROUP_OF_PROGRAM = {
  postgres: 'postgres',
  'nats-server': 'nats',
  'redis-server': 'redis',
  unshare: 'restate',
};

/**
 * This process, and the servers and services below `owner`, each with its `group` and its `cpu` so far in
 * seconds. A child belongs to its parent's group, which takes over its time when it ends. Empty except on Linux.
 */
export function processes(services, owner) {
  if (process.platform !== 'linux') return [];
  const all = readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap(statOf);
  const below = (parent, inherited) =>
    all
      .filter(({ ppid }) => ppid === parent)
      .flatMap(({ pid, program, own, reaped }) => {
        const group =
          inherited ?? services.find((each) => each.pid === pid)?.name ?? GROUP_OF_PROGRAM[program];
        return [...(group ? [{ pid, group, cpu: own + reaped }] : []), ...below(pid, group)];
      });
  return [{ pid: process.pid, group: 'benchmark', cpu: statOf(process.pid)[0].own }, ...below(owner)];
}

/** The most that a process has had resident since `resetPeak`, in MB. */
export function peakMb(pid) {
  return ((/^VmHWM:\s*(\d+) kB$/m.exec(readProc(pid, 'status'))?.[1] ?? 0) * 1024) / 1e6;
}

export function resetPeak(pid) {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

export function sumByGroup(list, valueOf) {
  const sums = {};
  for (const each of list) sums[each.group] = (sums[each.group] ?? 0) + valueOf(each);
  return sums;
}

function statOf(pid) {
  const [, program, rest] = /^\d+ \((.*)\) (.*)/s.exec(readProc(pid, 'stat')) ?? [];
  if (!rest) return [];
  const fields = rest.split(' ').map(Number);
  const seconds = (first) => (fields[first] + fields[first + 1]) / TICKS_PER_SECOND;
  return [{ pid: Number(pid), ppid: fields[1], program, own: seconds(11), reaped: seconds(13) }];
}

/** Empty for a process that has just ended. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
