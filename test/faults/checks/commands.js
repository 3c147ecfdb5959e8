import { isDeepStrictEqual } from 'node:util';
import { violation } from './history.js';

/** Each `request_id` is in its automation's history once, and every answer to it gave that entry's outcome. */
export function* checkCommands(sent, history, doesExpire = false) {
  const entriesOf = Map.groupBy(history, ({ request_id }) => request_id);
  const resultOf = ({ state, generation, outcome }) => ({ state, generation, outcome });
  for (const { request_id, answers } of sent) {
    const entries = entriesOf.get(request_id) ?? [];
    const results = [...entries, ...answers].map(resultOf);
    if (entries.length === 0 && !doesExpire) yield violation('lost', `${request_id} is not in the history`);
    else if (entries.length > 1 || !results.every((result) => isDeepStrictEqual(result, results[0])))
      yield violation('two_outcomes', `${request_id}: ${JSON.stringify(results)}`);
  }
}
