import { describeFinding } from '#documents/domain/finding';
import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { excerpt } from '#documents/domain/wording';
import { type Evaluate, ExpressionError } from '#expression/compile';
import { canonicalJson, type Json, stringifyJson } from '#expression/json';
import { keyText } from '#plugin/key';
import type { PageItem, SourceItem } from '#plugin/source';
import { digest } from '../../digest.js';

const KEPT_OF_OVERSIZED = 1024;

/** A record's key, or why it has none. */
export function keyOfRecord(keyOf: Evaluate, payload: Json): string | { lack: string } {
  try {
    const value = keyOf({ payload });
    return (
      keyText(value) || {
        lack: `source.config.key gives ${excerpt(stringifyJson(value))}, which cannot be a key`,
      }
    );
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { lack: describeFinding(error) };
  }
}

/**
 * A page's records as items, of which each key's last counts. A change is named by its content and by where it was
 * read, so the name survives a page that shifts, yet differs when a record returns to what it was.
 */
export function itemsOf(records: Json[], keyOf: Evaluate, listing: number, page: number): PageItem[] {
  const occurredAt = new Date().toISOString();
  const items = new Map<string, PageItem>();
  for (const record of records) {
    const text = canonicalJson(record);
    const fingerprint = digest(text);
    const found = keyOfRecord(keyOf, record);
    // Named by its content, a record without a key is reported once rather than by every poll.
    const key = typeof found === 'string' ? found : `(no key) ${fingerprint}`;
    // The key follows from the content, so two records never share a fingerprint.
    const change = `${listing}-${page}-${fingerprint}`;
    const item: SourceItem = {
      change,
      id: null,
      key,
      op: 'upsert',
      type: null,
      occurredAt,
      payload: record,
      fingerprint,
    };
    if (exceedsBytes(text, LIMITS.rowBytes)) {
      const message = `A record on page ${page} is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`;
      Object.assign(item, {
        payload: excerpt(text, KEPT_OF_OVERSIZED),
        fault: { code: 'row_too_large', message },
      });
    } else if (typeof found !== 'string') {
      item.fault = { code: 'invalid_key', message: `A record on page ${page} has no key: ${found.lack}` };
    }
    items.set(key, { change, load: () => item });
  }
  return [...items.values()];
}
