import { bareRelay } from './bare-relay.js';
import { bullmq } from './bullmq.js';
import { graphileWorker } from './graphile-worker.js';
import { pawl } from './pawl.js';
import { pgBoss } from './pg-boss.js';
import { append, drain, live, webhooks } from './timing.js';

const PEERS = [pgBoss, graphileWorker, bullmq];
const pawlClean = {
  ...pawl,
  name: 'pawl-clean',
  role: 'limit',
  clean: true,
  durability: 'is Pawl with no row refused',
};

/** `kind` picks each peer's candidate settings. */
const sidesFor = (kind, limit = bareRelay) => [
  pawl,
  ...PEERS.map((peer) => ({ ...peer, settings: peer.candidates[kind] })),
  limit,
];
const ofBestPeer = (must, aim) => ({ against: PEERS.map(({ name }) => name), must, aim });
const ofLimit = { against: [bareRelay.name] };

const appends = {
  size: 200_000,
  // The settings are those of the untimed drain, so there is nothing to choose.
  sides: sidesFor('table').map((side) => ({ ...side, settings: side.settings.slice(0, 1) })),
  goals: [ofBestPeer(2, 5), ofLimit],
};

export const events = [
  {
    name: 'drain',
    title: 'Drain a backlog into Postgres',
    size: 200_000,
    run: drain({}),
    sides: sidesFor('table'),
    goals: [ofBestPeer(2, 3), ofLimit],
  },
  {
    name: 'refused',
    title: 'Drain with 1% of rows refused',
    size: 50_000,
    run: drain({ refusals: true }),
    sides: sidesFor('table', pawlClean),
    goals: [{ against: [pawlClean.name], must: 0.6, aim: 0.8 }, ofBestPeer()],
  },
  { name: 'append', title: 'Append in batches', run: append({}), ...appends },
  { name: 'append-ids', title: 'Append in batches, with ids', run: append({ ids: true }), ...appends },
  {
    name: 'visible',
    title: 'Append to row visible, at 100 events/s',
    size: 300,
    warmUpShare: 1,
    run: live,
    sides: sidesFor('live'),
    goals: ['p50', 'p99'].flatMap((figure) => [
      { against: [pgBoss.name, graphileWorker.name], figure, must: 1 },
      { ...ofLimit, figure, aim: 1 / 1.25 },
    ]),
  },
  {
    name: 'webhook',
    title: 'One webhook per event, 64 in flight',
    size: 20_000,
    run: webhooks,
    sides: sidesFor('webhook'),
    goals: [ofBestPeer(1.5, 2), ofLimit],
  },
];
