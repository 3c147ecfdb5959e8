import { type PagedOptions, printPaged } from '../paged.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { historyView } from '../views/history.js';

export async function history(name: string, options: PagedOptions): Promise<void> {
  const client = connect();
  await printPaged(
    (paging) => client.history(name, paging),
    options,
    (items) =>
      items.length > 0
        ? historyView(items, Date.now())
        : [`No command of ${inert(name)} is recent enough to have been kept.`],
  );
}
