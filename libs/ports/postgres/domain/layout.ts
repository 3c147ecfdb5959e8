/** What a cursor remembers of a table, to notice rows that changed without being written. */
export type Layout = {
  oid: number;
  /** The columns that pages are ordered by, with their types. */
  order: string;
  /** The type of each column, by its number. */
  types: Record<string, number>;
  /** Each partition or heir as `<oid>.<the transaction that attached it>`. */
  parts: string[];
  /** Changes when the table or a partition is rewritten. */
  storage: string;
  /** Changes when a column is altered in any way. */
  altered: string;
  hasXmin: boolean;
};

interface Selected {
  number: number;
  typeOid: number;
  hasDefault: boolean;
}

/** Whether every row may read differently: the table or key is another, or a column was converted or added with a value. */
export function isRewritten(before: Layout, now: Layout, columns: readonly Selected[]): boolean {
  return (
    before.oid !== now.oid ||
    before.order !== now.order ||
    before.hasXmin !== now.hasXmin ||
    columns.some(({ number, typeOid, hasDefault }) =>
      before.types[number] === undefined ? hasDefault : before.types[number] !== typeOid,
    )
  );
}

/** Whether a column may have been converted within its type. That writes every row, but not to the log of changes. */
export function isConverted(before: Layout, now: Layout): boolean {
  return before.storage !== now.storage && before.altered !== now.altered;
}

/** The oids of partitions that have been attached since, and may have brought rows. */
export function attachedSince(before: Layout, now: Layout): number[] {
  const known = new Set(before.parts);
  return now.parts.filter((part) => !known.has(part)).map((part) => Number.parseInt(part, 10));
}
