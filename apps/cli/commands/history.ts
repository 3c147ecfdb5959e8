import { collect, type Paging } from '#client/client';
import { ITEMS_READ, ROWS_SHOWN } from '../limits.js';
import { connect } from '../server.js';
import { count } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { historyView } from '../views/history.js';

export interface HistoryOptions extends Paging {
  json: boolean;
}

export async function history(name: string, { json, limit, after }: HistoryOptions): Promise<void> {
  const client = connect();
  const wanted = { limit: limit ?? (json ? ITEMS_READ : ROWS_SHOWN), after };
  const { items, next } = await during('Reading the history', () =>
    collect((paging) => client.history(name, paging), wanted),
  );
  if (json) return printJson({ items, next });
  if (items.length === 0) return print(`No command of ${inert(name)} is recent enough to have been kept.`);
  print(historyView(items, Date.now()).join('\n'));
  if (next !== null) print('', paint.dim(`${count(items.length)} shown. --limit shows more.`));
}
