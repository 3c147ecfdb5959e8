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
