import { type Client, collect } from '#client/client';
import { quote } from '#documents/domain/wording';
import { Failure } from '../failure.js';
import { ITEMS_READ } from '../limits.js';
import { count } from '../terminal/format.js';
import { during } from '../terminal/progress.js';

const ID_LENGTH = 36;
const SHORTEST_PREFIX = 8;
const hint = '`pawl workflow list` shows the runs and their ids.';

/** A whole id, or the start of that of one recent run. */
export async function runId(client: Client, given: string): Promise<string> {
  if (given.length >= ID_LENGTH) return given;
  if (given.length < SHORTEST_PREFIX)
    throw new Failure(
      'not_found',
      `${quote(given)} is not a run's id, nor its first ${SHORTEST_PREFIX} or more characters.`,
      { hint },
    );
  const { items } = await during('Reading', () =>
    collect((paging) => client.runs(undefined, paging), { limit: ITEMS_READ }),
  );
  const [match, other] = items.filter(({ id }) => id.startsWith(given.toLowerCase()));
  if (!match)
    throw new Failure(
      'not_found',
      `None of the latest ${count(ITEMS_READ)} runs has an id that starts with ${quote(given)}.`,
      { hint },
    );
  if (other)
    throw new Failure('ambiguous_run', `Several runs have an id that starts with ${quote(given)}.`, { hint });
  return match.id;
}
