import { checkFlat, levelsOf } from '../checks/growth.js';
import { FAULTS } from '../faults.js';
import { Random } from '../random.js';
import { Rig } from '../rig/rig.js';
import { underLoad } from '../workloads/mixed.js';
import { httpSink, threadSync } from '../workloads/syncs.js';

const SAMPLES = 60;
/** Short, so that what expires reaches its level early. */
const RETENTION = '1m';

/** The mixed workload with previews, passing syncs and reconnects, and no restart that would hide a leak. */
export function soak(options) {
  const seconds = options.minutes * 60;
  return Rig.with({ ...options, env: { PAWL_RETENTION: RETENTION } }, async (rig) => {
    const random = new Random(options.seed, 'soak');
    const [samples, done] = [[], {}];
    let startedAt = Infinity;
    const progress = () => Math.max(0, Math.min(1, (performance.now() - startedAt) / 1000 / seconds));
    const every = async (ms, name, work) => {
      for (done[name] = 0; progress() < 1; await rig.sleep(ms)) await work(done[name]++);
    };
    const load = { ...options, seconds, events: 100 * seconds, retention: RETENTION };
    const figures = await underLoad(rig, load, progress, (syncs) => {
      startedAt = performance.now();
      rig.receiver.routes.set('/passing', () => 200);
      return Promise.all([
        every((1000 * seconds) / SAMPLES, 'samples', async () => samples.push(await sample(rig))),
        every(2000, 'previews', () =>
          rig.api.call((client) => client.preview({ document: random.pick(syncs) })),
        ),
        every(3000, 'reconnects', () => FAULTS.cut.inject(rig, random.pick([...rig.links.keys()]), () => {})),
        every(10_000, 'passing_syncs', async (n) => {
          await rig.api.apply([threadSync(`passing-${n}`, 'orders', httpSink('/passing'))]);
          await rig.sleep(1000);
          await rig.api.call((client) => client.deleteAutomation(`passing-${n}`, 'delete'));
        }),
      ]);
    });
    const levels = levelsOf(samples);
    rig.violations.push(...checkFlat(levels));
    const shown = Object.entries(levels).map(([name, [early, late]]) => [name, `${early} -> ${late}`]);
    return { minutes: options.minutes, ...done, ...figures, levels: Object.fromEntries(shown) };
  });
}

async function sample(rig) {
  const gauges = {};
  for (const [name, service] of rig.services) {
    const { heapUsed, external, handles } = await service.tell({ collect: true });
    Object.assign(gauges, { [`heap ${name}`]: heapUsed + external, [`count handles of ${name}`]: handles });
  }
  const tables = await rig.ownSql(`select relname as name, pg_total_relation_size(relid)::float8 as bytes
    from pg_stat_user_tables where schemaname = 'pawl' order by 1`);
  for (const { name, bytes } of tables) {
    const [{ rows }] = await rig.ownSql(`select count(*)::int as rows from pawl.${name}`);
    Object.assign(gauges, { [`rows ${name}`]: rows, [`bytes ${name}`]: bytes });
  }
  const [{ sessions }] = await rig.ownSql(
    `select count(*)::int as sessions from pg_stat_activity where application_name like 'pawl%'`,
  );
  const { consumers, storage } = await rig.withBus(({ manager }) => manager.getAccountInfo());
  return { ...gauges, 'count sessions': sessions, 'count consumers': consumers, 'bytes streams': storage };
}
