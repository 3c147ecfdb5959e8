import { type Queryable, replanned } from '#database/statement';
import { type Drive, unresolved } from '../../drives/domain/drive.js';
import { keyHash, OPEN, readKey, storedKey, UNRESOLVED } from './sql.js';

export interface KeyStanding {
  /** Records that have an unresolved row, which holds their later changes. */
  holding: Set<string>;
  withDead: Set<string>;
}

const STANDING = replanned<{ key: string; holds: boolean; hasDead: boolean }>(
  `select key,
     exists (select from pawl.ledger where key_hash = hash and ${UNRESOLVED} offset 0) as holds,
     exists (select from pawl.ledger where key_hash = hash and state = 'dead' offset 0) as "hasDead"
   from (select key, ${keyHash('$1', 'key')} as hash from unnest($2::text[]) key offset 0) given`,
);

/** Only this much of a key is remembered, so that long keys cannot fill the worker's memory. */
const PREFIX_LENGTH = 100;
const MOST_REMEMBERED = 100_000;

const ALL_KEYS = replanned<{ key: string }>(
  `select left(item_key, ${8 * PREFIX_LENGTH}) as key from pawl.ledger where drive_id = $1 and ${OPEN}`,
);

/**
 * Tells which of a page's records have open ledger rows. Asking Postgres about every key costs a fifth of a
 * clean drain, so once that has cost more than reading all the ledger's keys would, it remembers those and
 * asks only about matches. The holder of a drive's slot is the only one who adds rows, so none is missed.
 */
export class OpenKeys {
  #known: Set<string> | undefined;
  #asked = 0;

  constructor(private readonly database: Queryable) {}

  async standing(drive: Drive, keys: readonly { key: string }[]): Promise<KeyStanding> {
    const standing: KeyStanding = { holding: new Set(), withDead: new Set() };
    const open = unresolved(drive.ledger) + drive.ledger.dead;
    if (open === 0) {
      this.#known = new Set();
      return standing;
    }
    if (!this.#known && open <= Math.min(MOST_REMEMBERED, (this.#asked += keys.length))) {
      const rows = await this.database.query(ALL_KEYS, [drive.id]);
      this.#known = new Set(rows.map(({ key }) => prefixOfStored(key)));
    }
    const suspects = this.#known
      ? keys.filter(({ key }) => this.#known!.has(key.slice(0, PREFIX_LENGTH)))
      : keys;
    if (suspects.length === 0) return standing;
    const stored = [...new Set(suspects.map(({ key }) => storedKey(key)))];
    for (const { key, holds, hasDead } of await this.database.query(STANDING, [drive.id, stored])) {
      if (holds) standing.holding.add(readKey(key));
      if (hasDead) standing.withDead.add(readKey(key));
    }
    return standing;
  }

  /** To be told of every row that a commit writes. */
  add(key: string): void {
    if (this.#known && this.#known.add(key.slice(0, PREFIX_LENGTH)).size > MOST_REMEMBERED)
      this.#known = undefined;
  }
}

/** The stored text may have been cut anywhere, even inside an escape. */
function prefixOfStored(stored: string): string {
  const whole = /^"(?:[^"\\]|\\u[\da-f]{4}|\\[^u])*/.exec(stored)![0];
  return readKey(`${whole}"`).slice(0, PREFIX_LENGTH);
}
