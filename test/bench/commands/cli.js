// A row is `[words, expected, { before, after, stdin, exit, once, as }]`. In the words, `$name` stands for `values[name]`.
// `expected` is a text that the output must hold, or a function that judges it.
// The rows run in order, and those that change much come last.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { order } from '../../../dist/apps/cli/demo/orders.js';
import { count } from '../../../dist/apps/cli/terminal/format.js';
import { batches, until, upTo } from '../harness/loops.js';
import { runsEnded } from '../workloads/workflows/pawl.js';
import { FAILING, sync } from './fill.js';

const once = true;
const LIMIT = 100_000;

const linesWith = (text, wanted) => (output) =>
  output.split('\n').filter((line) => line.includes(text)).length === wanted;
const items = (wanted) => (output) => JSON.parse(output).items.length === wanted;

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
  const { automations, dead, iterations, runs, commands, principals } = sizes;
  await writeInputs(dir, sizes);
  await team.apply([{ kind: 'thread', name: 'unread' }]);
  const asTeam = { client: team, signal };
  const [newest] = (await team.runs('wide')).items;
  const [earlier] = (await team.runs('brief', { limit: Math.min(runs, 900) })).items.slice(-1);
  const keys = Math.ceil(dead / 1000);
  const values = {
    run: newest.id,
    prefix: earlier.id.slice(0, 8),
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
    ['get', linesWith('sync-', automations - 1)],
    ['get sync failing', 'payload.w'],
    ['status', linesWith('sync-', automations - 1)],
    ['status --json', items(automations)],
    ['status failing', count(dead)],
    ['health', 'dead', { exit: 1 }],
    ['ledger failing', `of ${count(dead)} shown`],
    ['ledger failing --key $key', 'payload'],
    ['ledger failing --limit 100000', linesWith('  dead       1  ', Math.min(dead, LIMIT)), { once }],
    ['ledger failing --limit 100000 --json', items(Math.min(dead, LIMIT)), { once }],
    ['history sync-1', 'run_now'],
    ['history sync-1 --limit 100000', linesWith('run_now', commands)],
    ['samples failing --limit 100', '"id":'],
    ['preview -f failing.yaml', 'expression_failed', { exit: 1 }],
    ['workflow list', 'brief'],
    ['workflow list brief --limit 100000 --json', items(runs), { once }],
    ['workflow show $prefix', earlier.id],
    ['workflow show $run', count(iterations)],
    ['workflow show $run --json', `"index":${iterations - 1}`],
    ['workflow run wide --dry-run', count(iterations)],
    ['data counter', '{"n":1}'],
    ['data counter --limit 100000', linesWith('{"n":', iterations + 1)],
    ['data counter last --limit 100000 --json', items(runs), { once }],
    ['principal list', linesWith('person-', principals), operator],
    ['principal create $name', 'pawl_', { ...operator, before: newName }],
    ['token create $name', 'pawl_', operator],
    ['token list $name', linesWith(' ago', 4), operator],
    ['token revoke $name --all', 'Revoked 4 tokens', { ...operator, once }],
    ['grant list thread failing', linesWith('person-', principals)],
    ['grant add thread failing person-1 write', 'Granted', { once }],
    ['grant revoke thread failing person-1', 'no grant', { once }],
    ['pause failing', 'Paused', { once }],
    ['resume failing', 'Resumed', { once }],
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
    ['apply -f syncs.yaml --dry-run', linesWith('would be created', automations), { once }],
    ['apply -f syncs.yaml', linesWith('created', automations), { once }],
    ['apply -f syncs', linesWith('unchanged', automations), { once }],
  ];
  return { rows, values };
}
