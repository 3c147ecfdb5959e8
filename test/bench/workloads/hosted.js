import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Gives `use` the workload with a `run` that has each side but Pawl work in a process of its own. */
export async function withHosts(rig, workload, sides, use) {
  const hosts = new Map(
    sides.filter(({ name }) => !name.startsWith('pawl')).map((side) => [side, hostOf(rig, workload, side)]),
  );
  const run = (_rig, side, settings, size) =>
    hosts.get(side)?.ask({ settings, size }) ?? workload.run(rig, side, settings, size);
  try {
    await Promise.all([...hosts.values()].map((host) => host.ask(rig.system)));
    return await use({ ...workload, run });
  } finally {
    await Promise.all([...hosts.values()].map((host) => host.stop()));
  }
}

function hostOf({ signal }, workload, side) {
  // Standard output is kept for the results.
  const child = fork(new URL('side-host.js', import.meta.url), [workload.name, side.name], {
    stdio: ['ignore', 2, 2, 'ipc'],
    // As in Pawl's services, so that no side loses its optimised code while it waits for its turn.
    execArgv: ['--memory-reducer-delay-ms=300000'],
  });
  const ended = once(child, 'exit');
  return {
    async ask(message) {
      child.send(message);
      const answer = await Promise.race([once(child, 'message', { signal }), ended.then(() => undefined)]);
      if (!answer) throw new Error(`The process of ${side.name} has ended.`);
      return answer[0];
    },
    stop() {
      if (signal.aborted) {
        child.kill();
        // A peer whose server has had the same signal may wait for it for ever.
        setTimeout(() => child.kill('SIGKILL'), 5000).unref();
      }
      if (child.connected) child.disconnect();
      return ended;
    },
  };
}
