import { Rig } from '../rig/rig.js';
import { forMs, Trickle } from '../workloads/trickle.js';
import { witness } from '../workloads/witness.js';

const PROMISED_MS = 10_000;

/** Each takes out the worker that holds the drive, and answers with what brings it back. */
const LOSSES = {
  killed: (rig, name) =>
    rig.services
      .get(name)
      .kill()
      .then(() => () => rig.services.get(name).start()),
  frozen: (rig, name) => (rig.services.get(name).freeze(), () => rig.services.get(name).thaw()),
  cut_off(rig, name) {
    const proxies = ['postgres', 'nats'].flatMap((server) => rig.links.get(`${name}>${server}`));
    for (const proxy of proxies) proxy.stall(true);
    return () => proxies.forEach((proxy) => proxy.stall(false));
  },
};

/** The longest that an event waits when the worker that holds its drive is lost. */
export function takeover(options) {
  return Rig.with(options, async (rig) => {
    await witness({ rig });
    const trickle = await new Trickle(rig, 'quiet').install();
    const resumed = {};
    for (const [loss, inflict] of Object.entries(LOSSES)) {
      const feeding = trickle.feed(forMs(2500));
      await rig.sleep(1500);
      const [{ replica }] = await rig.ownSql('table witness.holders');
      const mend = await inflict(rig, replica.replace('pawl:', ''));
      await feeding;
      const waited = (resumed[loss] = (await trickle.latency()).max_ms);
      if (waited > PROMISED_MS) rig.violated('slow_takeover', `${waited} ms after a worker was ${loss}`);
      await mend();
    }
    return { resumed_ms: resumed };
  });
}
