import { REPLICAS } from './rig/rig.js';

const of = (...services) => REPLICAS.filter((name) => services.some((each) => name.startsWith(each)));
/** Workers and sinks hold what is under way, so they are hit twice as often. */
const SERVICES = [...REPLICAS, ...of('worker', 'sink')];
const LINKS = [
  ...SERVICES.flatMap((name) => [`${name}>postgres`, `${name}>nats`]),
  ...Array(4).fill(['shop', 'crm']).flat(),
];

const restarting = (signal) => async (rig, target, wait) => {
  const service = rig.services.get(target);
  await service.end(signal);
  await wait();
  await service.start();
};

const serverDown = (signal) => async (rig, target, wait) => {
  const server = [rig.postgres, ...rig.nats].find(({ name }) => name === target);
  await server.end(signal);
  await wait();
  await server.start();
};

/** `begin` may answer with what ends the fault. */
const onLink = (begin) => async (rig, target, wait) => {
  const ends = await Promise.all(rig.links.get(target).map(begin));
  await wait();
  await Promise.all(ends.map((end) => end?.()));
};

const during = (set) => async (rig, target, wait, size) => {
  await set(rig, target, size);
  await wait();
  await set(rig, target, 0);
};

/**
 * Each fault picks a target, lasts up to `mostMs`, and has mended what it broke when it resolves. `size` is drawn from
 * (0, 1]. `weight` is how often it comes in each shuffled deck.
 */
export const FAULTS = {
  kill: { weight: 6, targets: SERVICES, mostMs: 3000, inject: restarting('SIGKILL') },
  stop: { weight: 2, targets: SERVICES, mostMs: 1000, inject: restarting('SIGTERM') },
  freeze: {
    weight: 6,
    targets: SERVICES,
    mostMs: 10_000,
    inject: during((rig, target, size) => rig.services.get(target)[size ? 'freeze' : 'thaw']()),
  },
  skew: {
    weight: 2,
    targets: REPLICAS,
    mostMs: 10_000,
    inject: during((rig, target, size) =>
      rig.services.get(target).tell({ skewMs: size && Math.round((size - 0.5) * 4 * 3_600_000) }),
    ),
  },
  database_clock: {
    weight: 1,
    targets: ['clock'],
    mostMs: 3000,
    inject: during((rig, _, size) =>
      rig.ownSql(`update clock.setting set shift = $1 * interval '1 s'`, [size && (size - 0.4) * 15]),
    ),
  },
  postgres_restart: { weight: 1, targets: ['postgres'], mostMs: 1000, inject: serverDown('SIGINT') },
  postgres_crash: { weight: 1, targets: ['postgres'], mostMs: 2000, inject: serverDown('SIGQUIT') },
  nats_restart: { weight: 1, targets: 'nats', mostMs: 2000, inject: serverDown('SIGINT') },
  nats_kill: { weight: 1, targets: 'nats', mostMs: 8000, inject: serverDown('SIGKILL') },
  end_sessions: {
    weight: 3,
    targets: ['ownSql', 'sql'],
    mostMs: 0,
    inject: (rig, target) =>
      rig[target](`select pg_terminate_backend(pid) from pg_stat_activity
        where usename = current_user and application_name like 'pawl%'`),
  },
  cut: { weight: 3, targets: LINKS, mostMs: 0, inject: onLink((proxy) => proxy.cut()) },
  unreachable: {
    weight: 3,
    targets: LINKS,
    mostMs: 6000,
    inject: onLink((proxy) => proxy.down().then(() => () => proxy.up())),
  },
  delay: {
    weight: 3,
    targets: LINKS,
    mostMs: 6000,
    inject: during((rig, target, size) =>
      rig.links.get(target).forEach((proxy) => (proxy.delayMs = size * 800)),
    ),
  },
  partition: {
    weight: 3,
    targets: LINKS,
    mostMs: 10_000,
    inject: during((rig, target, size) => rig.links.get(target).forEach((proxy) => proxy.stall(size > 0))),
  },
  half_open: { weight: 3, targets: LINKS, mostMs: 0, inject: onLink((proxy) => proxy.halfOpen()) },
  lost_replies: { weight: 4, targets: LINKS, mostMs: 2000, inject: onLink((proxy) => proxy.loseReplies()) },
  refusing: {
    weight: 1,
    targets: ['receiver'],
    mostMs: 5000,
    inject: during((rig, _, size) => (rig.receiver.isRefusing = size > 0)),
  },
  slow: {
    weight: 2,
    targets: ['receiver'],
    mostMs: 5000,
    // Past the connection's time-out at its largest, so that the destination hangs.
    inject: during((rig, _, size) => (rig.receiver.slowMs = size * 7000)),
  },
  locked_table: {
    weight: 1,
    targets: ['accounts', 'stock_polled'],
    mostMs: 7000,
    inject: (rig, target, wait) => rig.sql(`lock table ${target}; select pg_sleep(${wait.ms / 1000})`),
  },
};
