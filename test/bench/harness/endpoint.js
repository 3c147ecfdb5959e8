import { fork } from 'node:child_process';
import { once } from 'node:events';
import { until } from './loops.js';

/**
 * An HTTP endpoint that answers 200 after `delayMs`. `complete()` gives the instant at which it had answered the `expected`
 * number of requests, and `received()` their bodies in that order, with the most that were open at once.
 */
export async function expectRequests(rig, expected, delayMs = 0) {
  const { url, ask, seen } = await rig.shared(startEndpoint);
  await ask({ expected, delayMs });
  seen.completeAt = undefined;
  return {
    url,
    complete: () => until(rig, `${expected} requests`, () => seen.completeAt),
    async received() {
      const { bodies, mostOpen } = await ask({});
      return { bodies: bodies.map((body) => JSON.parse(body)), mostOpen };
    },
  };
}

export async function startEndpoint() {
  const child = fork(new URL('endpoint-server.js', import.meta.url), { execArgv: [] });
  const [port] = await once(child, 'message');
  const seen = {};
  let answered;
  child.on('message', (message) => {
    if (message === 'complete') seen.completeAt = performance.now();
    else answered(message);
  });
  return {
    url: `http://127.0.0.1:${port}`,
    seen,
    ask: (round) =>
      new Promise((resolve) => {
        answered = resolve;
        child.send(round);
      }),
    stop: () => child.kill(),
  };
}
