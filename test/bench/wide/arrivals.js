// Events that come one at a time, from 64 senders.
import { strictEqual } from 'node:assert/strict';
import { connect } from '@nats-io/transport-node';
import { request } from 'undici';
import { signers } from '../../support/signers.ts';
import { inFlight, upTo } from '../harness/loops.js';
import { checkRows, fromThread, plainEvent, plainRecord, plainRows, waitingSync } from '../harness/shapes.js';

const SENDERS = 64;
const SECRET = 'a-secret-of-the-benchmark';

/** `open` gives the function that sends one event, and waits until it is stored. */
const sent = (thread, open) => async (rig, size, name) => {
  await rig.client.apply([{ kind: 'thread', name, ...thread }]);
  const send = await open(rig, name);
  const drain = await waitingSync(rig, name, size, { source: fromThread(name) });
  return {
    work: () => inFlight(SENDERS, upTo(size), send),
    check: () => drain().then(() => checkRows(rig, name, plainRows(size))),
  };
};

const append = (rig, name) => (id) => rig.client.append(name, [plainEvent(id)]);

const hook = (rig, name) => async (id) => {
  const body = JSON.stringify(plainRecord(id));
  const headers = { 'content-type': 'application/json', ...signers.github(SECRET, body) };
  const answer = await request(`${rig.env.api_url}/hooks/${name}`, { method: 'POST', headers, body });
  strictEqual((await answer.body.json()).appended, 1);
};

async function signIn({ env }) {
  const { host, username: user, password: pass } = new URL(env.nats_url);
  const nats = await connect({ servers: host, user, pass });
  return { nats, stop: () => nats.close() };
}

async function publish(rig, name) {
  const { nats } = await rig.shared(signIn);
  return (id) => nats.request(`pawl.thread.${name}`, JSON.stringify(plainEvent(id)), { timeout: 10_000 });
}

export const arrivalShapes = [
  { name: 'appends', title: 'Appends of one event', size: 20_000, prepare: sent({}, append) },
  {
    name: 'hooks',
    title: 'Signed webhooks, received',
    size: 20_000,
    prepare: sent({ webhook: { scheme: 'github', secret: SECRET } }, hook),
  },
  {
    name: 'published',
    title: 'Events published straight onto NATS',
    size: 20_000,
    prepare: sent({ nats: true }, publish),
  },
];
