import type { Parameters } from '#database/statement';
import type { PageItem } from '#plugin/source';
import { XID_CYCLE } from '../domain/xid.js';
import type { Bounds } from '../read/fetch-rows.js';
import { digest, ItemMaker } from '../read/items.js';
import { scan } from '../read/scan.js';
import type { Reading } from '../read/table-reader.js';

/** A copy of the rows that exist. It goes by key and holds no snapshot open, so any worker can go on with it. */
export type Copy = {
  after: string[] | null;
  /** The partitions to copy, or null for all rows. */
  only: number[] | null;
  /** Rows that were written after `xid` are left to the slot, so that no record goes back to an older state. */
  upTo: { xid: number; storage: string } | null;
};

export const WHOLE_COPY: Copy = { after: null, only: null, upTo: null };

/** `rest` is null once the copy is whole. */
export async function copyPage(
  reading: Reading,
  copy: Copy,
  bounds: Bounds,
): Promise<{ items: PageItem[]; rest: Copy | null }> {
  const { only, upTo } = copy;
  const where = (parameters: Parameters) => {
    if (only) return [`t.tableoid = any(${parameters.add(only, 'oid[]')})`];
    // A rewrite gives rows new ids that the slot never sees, and after a wraparound a frozen row may look new.
    if (upTo?.storage !== reading.layout.storage || reading.frontier > XID_CYCLE - 2 ** 24) return [];
    return [`t.xmin::text::int8 <= ${parameters.add(upTo.xid, 'int8')}`];
  };
  const { rows, after } = await scan(reading, { after: copy.after, where }, bounds);
  const maker = new ItemMaker(reading.columns, reading.key);
  // A column that is added with a default changes rows but not their versions.
  const form = digest(reading.layout.types).slice(0, 8);
  const readAt = new Date().toISOString();
  return {
    items: rows.map((row) => maker.item('upsert', row, `${form}-${maker.version(row)}`, readAt)),
    rest: after && { ...copy, after },
  };
}
