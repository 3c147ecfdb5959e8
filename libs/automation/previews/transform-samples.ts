import { setImmediate } from 'node:timers/promises';
import type { PreviewResult } from '#client/answers';
import { wireBytes } from '#delivery/domain/wire';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { parseJson } from '#expression/json';
import type { WriteItem } from '#plugin/sink';
import type { SourceItem } from '#plugin/source';
import { NO_PROGRESS } from '../ledger/domain/parts.js';
import { Addresses, NO_ADDRESSES } from '../receipts/domain/addresses.js';
import { planWrites, type Writes } from '../rounds/domain/plan-writes.js';
import type { Prepared } from '../rounds/domain/prepare.js';
import type { Program } from '../rounds/program.js';

/** A result for each item, and the writes that the destination would get. With `each`, an output is a list. */
export async function transformSamples(
  program: Program,
  items: SourceItem[],
  call: (prepared: Prepared) => Promise<Prepared>,
) {
  const all = await Promise.all(
    items.map(async (item) => {
      await setImmediate();
      const prepared = program.prepare({ change: item.change, load: () => item })!;
      return prepared.call ? call(prepared) : prepared;
    }),
  );
  const results: PreviewResult[] = [];
  const writes: { index: number; write: WriteItem }[] = [];
  let bytes = 0;
  for (const prepared of all) {
    const { item, outcome, op, elements } = prepared;
    if (outcome || op === 'delete') {
      results.push(outcome && 'error' in outcome ? { error: outcome.error } : { skipped: true });
      continue;
    }
    const { parts } = planWrites(
      prepared,
      item.change,
      NO_PROGRESS,
      new Addresses(NO_ADDRESSES),
      program.rules,
    ) as Writes;
    const own: WriteItem[] = [];
    for (const part of parts) {
      if (bytes > LIMITS.messageBytes) break;
      const write = part.write();
      own.push(write);
      bytes += wireBytes(write, undefined);
    }
    if (bytes > LIMITS.messageBytes) {
      const message = `The outputs pass a preview's limit of ${describeBytes(LIMITS.messageBytes)}. Give fewer samples.`;
      results.push({ error: { code: 'preview_too_large', message } });
    } else {
      const outputs = own.map(({ body }) => parseJson(body));
      writes.push(...own.map((write) => ({ index: results.length, write })));
      results.push({ output: elements ? outputs : outputs[0]! });
    }
  }
  return { results, writes };
}
