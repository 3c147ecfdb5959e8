import { Problem } from '#client/problem';
import { quote, suggest } from '#documents/domain/wording';
import { type LedgerRow, OPEN_STATES, RESOLVED_STATES } from './row.js';

type State = LedgerRow['state'];

const GROUPS = new Map<string, readonly State[]>([
  ...[...OPEN_STATES, ...RESOLVED_STATES].map((state): [string, State[]] => [state, [state]]),
  ['resolved', RESOLVED_STATES],
]);

/** The states that a caller asks for, repeated or with commas between; the open ones if none. */
export function readStates(given: string | string[] | undefined): State[] {
  const names = [given ?? []]
    .flat()
    .flatMap((list) => list.split(','))
    .filter(Boolean);
  const states = names.flatMap((name) => {
    const group = GROUPS.get(name);
    if (!group)
      throw new Problem(
        400,
        'invalid_request',
        `There is no state ${quote(name)}; ${suggest(name, [...GROUPS.keys()])}`,
      );
    return group;
  });
  return [...new Set(names.length > 0 ? states : OPEN_STATES)];
}
