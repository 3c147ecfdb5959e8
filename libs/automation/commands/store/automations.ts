import { indexed, type Queryable, replanned, statement } from '#database/statement';
import { isName } from '#documents/domain/schema';
import { parseJson, stringifyJson } from '#expression/json';
import type { Automation } from '../domain/automation.js';

type Stored = { state: string };

const read = ({ state }: Stored) => parseJson(state) as unknown as Automation;

const BY_NAME = statement<Stored>('automation-by-name', 'select state from pawl.automations where name = $1');
const BY_IDS = indexed<Stored & { id: string }>('select id, state from pawl.automations where id = any($1)');
const BY_NAMES = replanned<Stored>('select state from pawl.automations where name = any($1) order by name');

export async function automationByName(on: Queryable, name: string): Promise<Automation | undefined> {
  return isName(name) ? (await on.query(BY_NAME, [name])).map(read)[0] : undefined;
}

export async function automationsById(on: Queryable, ids: string[]): Promise<(Automation | undefined)[]> {
  const found = new Map((await on.query(BY_IDS, [ids])).map((row) => [row.id, read(row)]));
  return ids.map((id) => found.get(id));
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
