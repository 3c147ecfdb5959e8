/** Keys are stored as JSON text, which can hold NUL and lone surrogates. */
export const storedKey = (key: string) => JSON.stringify(key);
export const readKey = (stored: string) => JSON.parse(stored) as string;

/**
 * The hash covers the drive too, so a lookup by key names no other indexed column. The planner then has only
 * the right index to choose, however stale its statistics are after a burst of failures.
 */
export const keyHash = (drive: string, stored: string) => `pawl.key_hash(${drive}::text || ${stored})`;

/** The hashes of an array of stored keys. */
export const keyHashes = (drive: string, keys: string) =>
  `array(select ${keyHash(drive, 'k')} from unnest(${keys}) k)`;

export const UNRESOLVED = `state in ('retrying', 'waiting', 'uncertain')`;
export const OPEN = `state in ('retrying', 'waiting', 'uncertain', 'dead')`;
