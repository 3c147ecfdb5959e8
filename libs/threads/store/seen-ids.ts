import { type Queryable, replanned } from '#database/statement';
import type { IdScope } from './ids.js';

const FIND_SEEN = replanned<{ index: number }>(
  `select n - 1 as index from json_array_elements_text($2) with ordinality given (id, n)
   where (select expires_at from pawl.thread_ids where hash = pawl.key_hash($1 || id)) > now()`,
);

/** The ids that an append would drop just now. It claims none. */
export async function findSeenIds(on: Queryable, { threadId }: IdScope, ids: string[]): Promise<string[]> {
  const seen = await on.query(FIND_SEEN, [threadId, JSON.stringify(ids.map((id) => JSON.stringify(id)))]);
  return seen.map(({ index }) => ids[index]!);
}
