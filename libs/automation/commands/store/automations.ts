import { rankOf } from '#access/domain/level';
import { type Queryable, replanned, statement } from '#database/statement';
import { isName } from '#documents/domain/schema';
import { parseJson, stringifyJson } from '#expression/json';
import type { Automation, Wiring } from '../domain/automation.js';

type Stored = { state: string };

const read = ({ state }: Stored) => parseJson(state) as unknown as Automation;

const BY_NAME = statement<Stored>('automation-by-name', 'select state from pawl.automations where name = $1');
const BY_ID = statement<Stored>('automation-by-id', 'select state from pawl.automations where id = $1');
const BY_NAMES = replanned<Stored>('select state from pawl.automations where name = any($1) order by name');

export async function automationByName(on: Queryable, name: string): Promise<Automation | undefined> {
  return isName(name) ? (await on.query(BY_NAME, [name])).map(read)[0] : undefined;
}

export async function automationById(on: Queryable, id: string): Promise<Automation | undefined> {
  return (await on.query(BY_ID, [id])).map(read)[0];
}

export async function automationsByName(on: Queryable, names: string[]): Promise<Automation[]> {
  return (await on.query(BY_NAMES, [names])).map(read);
}

const SAVE = statement(
  'save-automation',
  `insert into pawl.automations values ($1, $2, $3, $4, $5)
   on conflict (id) do update set subject = excluded.subject, state = excluded.state`,
);

export async function saveAutomation(on: Queryable, automation: Automation): Promise<void> {
  await on.query(SAVE, [
    automation.id,
    automation.name,
    automation.owner,
    automation.subject,
    stringifyJson(automation),
  ]);
}

const HOLD = statement<object>(
  'hold-resource',
  'select from pawl.resources where collection = $1 and name = $2 for key share',
);

/** Keeps the resources from being deleted or pruned until the transaction ends. */
export async function holdReferences(on: Queryable, { references }: Wiring): Promise<void> {
  for (const { collection, name } of references) await on.query(HOLD, [collection, name]);
}

const CLEAR_USES = replanned('delete from pawl.uses where automation_id = $1');
const ADD_USES = statement(
  'add-uses',
  `insert into pawl.uses select $1::uuid, collection, name, max(rank)
   from unnest($2::text[], $3::text[], $4::int[]) use (collection, name, rank) group by collection, name`,
);

export async function saveUses(on: Queryable, { id, wiring: { references } }: Automation): Promise<void> {
  await on.query(CLEAR_USES, [id]);
  await on.query(ADD_USES, [
    id,
    references.map(({ collection }) => collection),
    references.map(({ name }) => name),
    references.map(({ level }) => rankOf(level)),
  ]);
}
