import { setTimeout as delay } from 'node:timers/promises';
import type pg from 'pg';
import type { PageItem, Pull } from '#plugin/source';
import type { Entry } from '../domain/change-queue.js';
import { parseRow, type StreamedColumn, type Tuple } from '../domain/pgoutput.js';
import { fetchRows, rowSql } from '../read/fetch-rows.js';
import { ItemMaker, type Row } from '../read/items.js';
import type { SourceColumn } from '../read/relation.js';
import { columnSql, type Selection } from '../read/selection.js';
import type { TableReader } from '../read/table-reader.js';
import { sourceGap } from './slot.js';

const RETRY_MS = 5;

/** Turns changes into items, with the table's help for the values that the log lacks. */
export class ChangeItems {
  readonly #maker: ItemMaker;
  /** The selected columns, then those that generated ones are worked out from. */
  readonly #needed: SourceColumn[];
  readonly #keyAt: number[];
  /** For each form of the table in the log, where its tuples have the needed columns, or -1. */
  readonly #places = new WeakMap<StreamedColumn[], number[]>();

  constructor(
    private readonly table: TableReader,
    private readonly selection: Selection,
  ) {
    const { relation, columns, key } = selection;
    const inputs = columns.flatMap((column) => column.inputs);
    this.#needed = [
      ...new Set([...columns, ...relation.columns.filter(({ number }) => inputs.includes(number))]),
    ];
    this.#maker = new ItemMaker(columns, key);
    this.#keyAt = key.map((column) => columns.indexOf(column));
  }

  /** The items of the first `count` entries. That is all of them, unless their missing values fill the page. */
  async of(entries: Entry[], pull: Pull): Promise<{ items: PageItem[]; count: number }> {
    const width = this.selection.columns.length;
    const changes = entries.map((entry) => this.#read(entry));
    const partial = changes.filter(({ after }) => after?.includes(false));
    const completed = partial.length > 0 ? await this.#complete(partial, pull) : [];
    const count =
      completed.length < partial.length ? changes.indexOf(partial[completed.length]!) : entries.length;
    completed.forEach((row, index) => {
      // Without the row, its large values are lost. But then a later change deletes or moves it.
      const isLost = row.at(-1) === 'f' && parseRow(partial[index]!.entry.row!).after!.includes(false);
      partial[index]!.row = isLost ? null : row;
    });
    const items: PageItem[] = [];
    for (const { entry, before, after, row = after?.slice(0, width) as Row | undefined } of changes.slice(
      0,
      count,
    )) {
      const change = `${entry.transaction.name}-${entry.skip}`;
      const { occurredAt } = entry.transaction;
      if (before && (!after || this.#keyAt.some((at) => before[at] !== after[at])))
        items.push(this.#maker.item('delete', before as Row, `${change}-d`, occurredAt));
      if (row) items.push(this.#maker.item('upsert', row, change, occurredAt));
    }
    return { items, count };
  }

  /** A change's tuples in the order of the needed columns. */
  #read(entry: Entry): { entry: Entry; before: Tuple | null; after: Tuple | null; row?: Row | null } {
    const places = this.#placesIn(entry.columns);
    const { before, after } = parseRow(entry.row!);
    const change = {
      entry,
      before: before && places.map((at) => before[at] ?? null),
      after:
        after && places.map((at) => (at < 0 || after[at] === false ? (before?.[at] ?? false) : after[at]!)),
    };
    for (const tuple of [change.before, change.after]) {
      if (tuple && this.#keyAt.some((at) => typeof tuple[at] !== 'string'))
        throw sourceGap(`The log has a change of ${this.selection.relation.sql} without its present key`);
    }
    return change;
  }

  #placesIn(streamed: StreamedColumn[]): number[] {
    return this.#places.getOrInsertComputed(streamed, () =>
      this.#needed.map((column) =>
        streamed.findIndex(
          ({ name, typeOid }) =>
            name === column.name && (typeOid === column.typeOid || this.selection.key.includes(column)),
        ),
      ),
    );
  }

  /** Whole rows, each ending with whether the table still has it. */
  #complete(changes: { entry: Entry; after: Tuple | null }[], pull: Pull): Promise<Row[]> {
    const { columns, key, relation } = this.selection;
    const logged = (column: SourceColumn) => `(change.v ->> ${this.#needed.indexOf(column)})::${column.type}`;
    const stored = this.#needed.flatMap((column, at) => {
      const name = columnSql(column);
      return column.generated
        ? []
        : `case when change.v -> ${at} = 'false' then s.${name} else ${logged(column)} end as ${name}`;
    });
    const whole = columns.map((column) =>
      column.generated ? `(${column.generated})::${column.type} as ${columnSql(column)}` : columnSql(column),
    );
    const sql = `
      select ${rowSql(columns, key)}, s.${columnSql(key[0]!)} is distinct from null
      from jsonb_array_elements($1) with ordinality change (v, place)
      left join lateral (select * from ${relation.sql} s where ${key.map((column) => `s.${columnSql(column)} = ${logged(column)}`).join(' and ')} limit 1) s on true,
      lateral (select ${whole.join(', ')} from (select ${stored.join(', ')}) r) t
      order by change.place`;
    return this.table.read(pull.signal, async ({ session }) => {
      await whenVisible(
        session,
        changes.map(({ entry }) => entry),
        pull.signal,
      );
      const tuples = JSON.stringify(changes.map(({ after }) => after));
      return (await fetchRows(session, sql, [tuples], pull)).rows;
    });
  }
}

/** A commit reaches the log before other sessions see it, and long before if it waits for a standby. */
export async function whenVisible(session: pg.ClientBase, entries: Entry[], signal: AbortSignal) {
  const xids = [...new Set(entries.map(({ transaction }) => transaction.xid))];
  const running = `select from unnest($1::xid[]) x, pg_current_snapshot() s
    where age(x) <= age(pg_snapshot_xmax(s)::xid) or x in (select pg_snapshot_xip(s)::xid) limit 1`;
  while ((await session.query(running, [xids])).rowCount) await delay(RETRY_MS, undefined, { signal });
}
