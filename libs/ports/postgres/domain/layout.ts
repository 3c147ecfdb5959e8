/** What a cursor remembers of a table, to notice rows that changed without being written. */
export type Layout = {
  oid: number;
  /** The columns that pages are ordered by, with their types. */
  order: string;
  /** The type of each column, by its number. */
  types: Record<string, number>;
  /** Each partition as `<oid>.<the transaction that attached it>`. */
  parts: string[];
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
    columns.some(({ number, typeOid, hasDefault }) =>
      before.types[number] === undefined ? hasDefault : before.types[number] !== typeOid,
    )
  );
}

/** The oids of partitions that have been attached since, and may have brought rows. */
export function attachedSince(before: Layout, now: Layout): number[] {
  const known = new Set(before.parts);
  return now.parts.filter((part) => !known.has(part)).map((part) => Number.parseInt(part, 10));
}
