import type { Entry } from './entry.js';
import type { Prepared } from './prepare.js';

/** A stored fingerprint starts with the drive's salt, so that after a resync none matches. */
export const salted = (salt: string, fingerprint: string) => `${salt} ${fingerprint}`;

/** Takes out the items that repeat what their record last was, unless the page changes it before them. */
export function dropUnchanged(items: Prepared[], stored: ReadonlyMap<string, string>, salt: string) {
  const changed = new Set<string>();
  const unchanged: string[] = [];
  const fresh = items.filter(({ fingerprint, item }) => {
    if (!fingerprint) return true;
    const { key, value } = fingerprint;
    if (value === null || changed.has(key) || stored.get(key) !== salted(salt, value))
      return changed.add(key);
    unchanged.push(item.change);
    return false;
  });
  return { fresh, unchanged };
}

/**
 * The stored fingerprints to forget before these entries are sent. If the round never commits and a record then
 * returns to what it was, it would pass for unchanged, although the destination has what came between.
 */
export function outdatedBy(entries: readonly Entry[], stored: ReadonlyMap<string, string>): string[] {
  if (stored.size === 0) return [];
  return entries.flatMap(({ row, prepared }) => {
    const key = prepared!.fingerprint?.key;
    return !row && key !== undefined && stored.has(key) ? key : [];
  });
}
