import { parseArgs } from 'node:util';

const SUITES = ['workloads', 'growth', 'wide', 'commands'];

const USAGE = `Usage: npm run bench -- [growth | wide | commands] [options]

  --workload <name>  only this row; repeatable. A wrong name lists the right ones
  --all              the further rows too, which have no target
  --side <name>      only this side, such as pawl or pg-boss; repeatable
  --passes <count>   measured runs of each side (default: 3; for wide, 1)
  --size <count>     events, rows, runs or iterations (default: the row's own)
  --scale <factor>   multiplies each row's own size
  --no-tuning        warm up with each side's first settings, and try no others
  --profile <dir>    leave there a CPU profile of each Pawl service, for the timed part of one row's last run
  --out <file>       also write the results there as JSON, for bench:publish
  --json             print the results as JSON

Exits 1 when a check fails or Pawl misses a target.`;

export function readOptions() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        workload: { type: 'string', multiple: true },
        all: { type: 'boolean' },
        side: { type: 'string', multiple: true },
        passes: { type: 'string' },
        size: { type: 'string' },
        scale: { type: 'string', default: '1' },
        'no-tuning': { type: 'boolean' },
        profile: { type: 'string' },
        out: { type: 'string' },
        json: { type: 'boolean' },
        help: { type: 'boolean', short: 'h' },
      },
    });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    const suite = positionals.join(' ') || SUITES[0];
    if (!SUITES.includes(suite)) throw new Error(`"${suite}" is not one of ${SUITES.join(', ')}.`);
    if (!(Number(values.scale) > 0)) throw new Error('--scale takes a number above 0.');
    if (values.profile && values.workload?.length !== 1) throw new Error('--profile needs one --workload.');
    return {
      ...values,
      suite,
      workloads: values.workload,
      sides: values.side,
      ...(values.passes !== undefined && { passes: wholeNumber('--passes', values.passes) }),
      ...(values.size !== undefined && { size: wholeNumber('--size', values.size) }),
      scale: Number(values.scale),
      tuning: !values['no-tuning'],
    };
  } catch (error) {
    return refuseUsage(error.message);
  }
}

export const sizeOf = (row, { size, scale = 1 }) => size ?? Math.ceil(row.size * scale);

/** Those of `all` that `names` asks for, or all of them. */
export function choose(all, names) {
  const known = [...new Set(all.map(({ name }) => name))];
  const stray = names?.find((name) => !known.includes(name));
  if (stray !== undefined) refuseUsage(`"${stray}" is not one of ${known.join(', ')}.`);
  return all.filter(({ name }) => names?.includes(name) ?? true);
}

function wholeNumber(option, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} takes a whole number of 1 or more.`);
  return Number(text);
}

function refuseUsage(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}
