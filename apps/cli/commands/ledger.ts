import { OPEN_STATES } from '#automation/ledger/domain/row';
import type { LedgerEntry, List } from '#client/answers';
import { type Client, collect, type LedgerQuery, type Paging } from '#client/client';
import { ITEMS_READ, ROWS_SHOWN } from '../limits.js';
import { connect } from '../server.js';
import { count, counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { indented, paragraphs } from '../terminal/table.js';
import { ledgerCausesView, entriesView, entryView, nextStepsView } from '../views/ledger.js';
import { yamlView } from '../views/yaml.js';

export interface LedgerOptions extends LedgerQuery {
  json: boolean;
}

export async function ledger(name: string, { json, limit, ...query }: LedgerOptions): Promise<void> {
  const client = connect();
  if (json) return printJson(await read(client, name, query, limit ?? ITEMS_READ, true));

  const rows = limit ?? ROWS_SHOWN;
  const one = query.key !== undefined;
  // Causes are summed over more items than are listed, so that a short list does not misrepresent them.
  const { items, next } = await read(client, name, query, one ? rows : Math.max(rows, ITEMS_READ), one);
  if (items.length === 0) return print(emptyText(name, query));

  const now = Date.now();
  const shown = items.slice(0, rows);
  const sections = [one ? paragraphs(shown.map((entry) => fullEntry(entry, now))) : entriesView(shown, now)];
  if (next !== null || shown.length < items.length) {
    const total = next === null ? count(items.length) : await totalText(client, name, query, items.length);
    sections.push([paint.dim(`${count(shown.length)} of ${total} shown. --limit shows more.`)]);
  }
  if (query.state !== 'resolved') {
    const scope = next === null ? '' : ` of the first ${counted(items.length, 'item')}`;
    if (!one) sections.push([paint.bold(`Causes${scope}`), ...indented(ledgerCausesView(items))]);
    sections.push([paint.bold('Next'), ...indented(nextStepsView(name, items, one))]);
  }
  print(paragraphs(sections).join('\n'));
}

function read(client: Client, name: string, query: LedgerQuery, limit: number, withPayloads: boolean) {
  return during('Reading the ledger', (progress) => {
    let seen = 0;
    const readPage = async (paging: Paging): Promise<List<LedgerEntry>> => {
      const { items, next } = await client.ledger(name, { ...query, ...paging });
      progress.update(counted((seen += items.length), 'item'));
      return { items: withPayloads ? items : items.map((entry) => ({ ...entry, payload: null })), next };
    };
    return collect(readPage, { limit, after: query.after });
  });
}

async function totalText(
  client: Client,
  name: string,
  { state, key }: LedgerQuery,
  seen: number,
): Promise<string> {
  if (state === 'resolved' || key !== undefined) return `more than ${count(seen)}`;
  const { ledger: counts } = await client.status(name);
  return count((state ? [state] : OPEN_STATES).reduce((sum, each) => sum + counts[each], 0));
}

function fullEntry(entry: LedgerEntry, now: number): string[] {
  const payload = entry.payload === null ? [] : [paint.dim('payload'), ...indented(yamlView(entry.payload))];
  return [...entryView(entry, now), ...indented(payload)];
}

function emptyText(name: string, { state, key }: LedgerQuery): string {
  if (state === undefined && key === undefined)
    return `The ledger of ${inert(name)} is empty: nothing is failing or waiting.`;
  return inert(
    `The ledger of ${name} has no ${state ?? 'open'} item${key === undefined ? '' : ` with the key ${key}`}.`,
  );
}
