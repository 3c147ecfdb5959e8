// A row is `[words, expected, { before, after, stdin, exit, once, as }]`. In the words, `$name` stands for `values[name]`.
// `expected` must be in the output. The rows run in order, and those that change much come last.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { order } from '../../../dist/apps/cli/demo/orders.js';
import { count } from '../../../dist/apps/cli/terminal/format.js';
import { batches, until, upTo } from '../harness/loops.js';
import { runsEnded } from '../workloads/workflows/pawl.js';
import { FAILING, sync } from './fill.js';

const once = true;

async function writeInputs(dir, { automations, dead }) {
  const documents = upTo(automations).map((n) => stringify(sync(`new-${n}`, 'thread-0')));
  const lines = (ids) => ids.map((id) => `${JSON.stringify({ data: order(id) })}\n`).join('');
  await writeFile(join(dir, 'syncs.yaml'), documents.join('---\n'));
  await mkdir(join(dir, 'syncs'));
  for (const [n, text] of documents.entries()) await writeFile(join(dir, 'syncs', `${n}.yaml`), text);
  await writeFile(join(dir, 'failing.yaml'), stringify(FAILING));
  await writeFile(join(dir, 'events.jsonl'), batches(dead, 10_000).map(lines));
}

export async function commandsOf({ team, sizes, dir, signal }) {
  const { automations, dead, iterations, runs, principals } = sizes;
  await writeInputs(dir, sizes);
  await team.apply([{ kind: 'thread', name: 'unread' }]);
  const asTeam = { client: team, signal };
  const [newest] = (await team.runs('wide')).items;
  const [oldest] = (await team.runs('brief', { limit: Math.min(runs, 900) })).items.slice(-1);
  const keys = Math.ceil(dead / 1000);
  const values = {
    run: newest.id,
    prefix: oldest.id.slice(0, 8),
    key: String(dead),
    keys: upTo(keys).flatMap((key) => ['--key', String(key)]),
  };
  const waiting = async () => {
    values.waiting = (await team.startRun('asking')).id;
    await runsEnded(asTeam, 'asking');
  };
  const deadAgain = () =>
    until(asTeam, 'the replay', async () => (await team.status('failing')).ledger.dead === dead - keys, 1000);
  const unused = () => Promise.all(['wide', 'asking'].map((name) => team.delete('workflows', name)));
  let made = 0;
  const newName = () => (values.name = `made-${++made}`);
  const operator = { as: 'operator' };
  const appended = `Appended ${count(dead)} events`;

  const rows = [
    ['catalog', 'postgres.table'],
    ['get', `sync-${automations - 1}`],
    ['get sync failing', 'payload.w'],
    ['status', `sync-${automations - 1}`],
    ['status --json', `"sync-${automations - 1}"`],
    ['status failing', count(dead)],
    ['health', 'dead', { exit: 1 }],
    ['ledger failing', `of ${count(dead)} shown`],
    ['ledger failing --key $key', 'payload'],
    ['ledger failing --limit 100000', 'Causes', { once }],
    ['ledger failing --limit 100000 --json', '"item_key"', { once }],
    ['history sync-1', 'run_now'],
    ['history sync-1 --limit 100000', 'install'],
    ['samples failing --limit 100', '"id":'],
    ['preview -f failing.yaml', 'expression_failed', { exit: 1 }],
    ['workflow list', 'brief'],
    ['workflow list brief --limit 100000 --json', oldest.id, { once }],
    ['workflow show $prefix', oldest.id],
    ['workflow show $run', count(iterations)],
    ['workflow show $run --json', `"index":${iterations - 1}`],
    ['workflow run wide --dry-run', count(iterations)],
    ['data counter', 'NAME'],
    ['data counter --limit 100000', 'last'],
    ['data counter last --limit 100000 --json', `"version":${runs}`, { once }],
    ['principal list', `person-${principals}`, operator],
    ['principal create $name', 'pawl_', { ...operator, before: newName }],
    ['token create $name', 'pawl_', operator],
    ['token list $name', 'ID', operator],
    ['token revoke $name --all', 'Revoked', operator],
    ['grant list thread failing', `person-${principals}`],
    ['grant add thread failing person-1 write', 'Granted'],
    ['grant revoke thread failing person-1', 'no grant'],
    ['pause failing', 'Paused'],
    ['resume failing', 'Resumed'],
    ['run-now failing', 'due now'],
    ['set-identity failing team', 'team'],
    ['workflow run wide', 'succeeded', { once }],
    ['workflow resume $run --from each', 'succeeded', { once }],
    ['workflow resolve $waiting ask succeeded', 'Resolved', { once, before: waiting }],
    ['workflow cancel $waiting', 'Cancelled', { once, before: waiting }],
    ['emit unread -f events.jsonl', appended, { once }],
    ['emit unread', appended, { once, stdin: 'events.jsonl' }],
    ['emit unread --follow', appended, { once, stdin: 'events.jsonl' }],
    ['delete thread unread', 'Deleted', { once }],
    ['discard failing $keys', `Discarded ${count(keys)}`, { once }],
    ['replay failing', `Replaying ${count(dead - keys)}`, { once, after: deadAgain }],
    ['resync failing --from now', 'Resyncing', { once }],
    ['delete sync failing', 'Deleted', { once }],
    ['delete workflow brief', 'Deleted', { once }],
    ['delete model counter', 'Deleted', { once, before: unused }],
    ['apply -f syncs.yaml --dry-run', `new-${automations}`, { once }],
    ['apply -f syncs.yaml', `new-${automations}`, { once }],
    ['apply -f syncs', 'unchanged', { once }],
  ];
  return { rows, values };
}
