import { Button } from '@mantine/core';
import type { List } from 'pawl/client';
import type { Key, ReactNode } from 'react';
import type { Pages } from '../api/reading.js';
import { Loaded } from './loaded.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  width?: number | string;
  /** `number` aligns right. `on-wide` and `off-phone` drop the column where there is no room. */
  className?: string;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  keyOf: (row: Row) => Key;
}

export function Table<Row>({ rows, columns, keyOf }: TableProps<Row> & { rows: readonly Row[] }) {
  return (
    <table className="table">
      <thead>
        <tr>
          {columns.map(({ title, width, className }) => (
            <th key={title} scope="col" className={className} style={{ width }}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ title, cell, className }) => (
              <td key={title} className={className}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A page of a list that is all at hand, with what its `Pager` takes. */
export function pageOf<Row>(all: Row[], size: number, wanted: number, turn: (number: number) => void) {
  const last = Math.ceil(all.length / size);
  const number = Math.min(wanted, last);
  return {
    rows: all.slice((number - 1) * size, number * size),
    number,
    back: number > 1 ? () => turn(number - 1) : undefined,
    forward: number < last ? () => turn(number + 1) : undefined,
  };
}

export function Pager({ number, back, forward }: Omit<Pages<unknown>, 'query'>) {
  if (!back && !forward) return null;
  return (
    <footer className="row apart">
      <span className="muted small">Page {number}</span>
      <span className="row">
        <Button disabled={!back} onClick={back}>
          Previous
        </Button>
        <Button disabled={!forward} onClick={forward}>
          Next
        </Button>
      </span>
    </footer>
  );
}

export function PagedTable<Row>({
  pages,
  empty,
  ...table
}: TableProps<Row> & { pages: Pages<List<Row>>; empty: ReactNode }) {
  return (
    <>
      <Loaded query={pages.query}>
        {({ items }) => (items.length > 0 || pages.back ? <Table rows={items} {...table} /> : empty)}
      </Loaded>
      <Pager {...pages} />
    </>
  );
}
