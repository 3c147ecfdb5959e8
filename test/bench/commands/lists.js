// Each gives `[title, request, holds]` for a filled system. `holds` judges the answer.
import { FAILING } from './fill.js';

const some = ({ items }) => items.length > 0;
const none = ({ items }) => items.length === 0;

export async function listsOf({ operator, team, sizes }) {
  const [run] = (await team.runs('wide')).items;
  const [rarest] = (await team.ledgerCauses('failing')).items.slice(-1);
  const whole = ({ steps }) => steps.length === sizes.iterations;
  return [
    ['automations', () => team.list('automations'), some],
    ['threads', () => team.list('threads'), some],
    ['overview', () => team.overview(), ({ totals }) => totals.automations === sizes.automations],
    ['overview, searched', () => team.overview({ search: 'sync-9' }), some],
    ['overview, ailing', () => team.overview({ show: 'ailing' }), some],
    ['health', () => team.health(), ({ healthy }) => !healthy],
    ['status', () => team.status('failing'), ({ ledger }) => ledger.dead === sizes.dead],
    ['statuses', () => team.statuses(), some],
    ['activity', () => team.activity('failing', '24h'), ({ points }) => points.length > 0],
    ['ledger', () => team.ledger('failing'), some],
    ['ledger, by key', () => team.ledger('failing', { key: String(sizes.dead) }), some],
    ['ledger, an empty state', () => team.ledger('failing', { state: 'uncertain' }), none],
    ['ledger, its rarest cause', () => team.ledger('failing', { state: 'dead', cause: rarest.cause }), some],
    ['ledger causes', () => team.ledgerCauses('failing'), some],
    ['history', () => team.history('sync-1'), some],
    ["a thread's events", () => team.events('failing'), some],
    ['preview', () => team.preview({ document: FAILING }), ({ results }) => results.length === 5],
    ['runs', () => team.runs(undefined), some],
    ['runs, an empty status', () => team.runs(undefined, { status: 'failed' }), none],
    ["a workflow's runs", () => team.runs('brief'), some],
    ['a run', () => team.run(run.id), whole],
    ["a run's events", () => team.runEvents(run.id), some],
    ["a model's records", () => team.data('counter'), some],
    ["a record's versions", () => team.data('counter', { name: 'last' }), some],
    ['principals', () => operator.principals(), some],
    ['grants', () => team.grants('threads', 'failing'), ({ items }) => items.length === sizes.principals],
    ['catalog', () => team.catalog(), ({ kinds }) => kinds.length > 0],
  ];
}
