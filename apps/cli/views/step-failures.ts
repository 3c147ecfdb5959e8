import type { Fault } from '#client/answers';
import { count } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { indented } from '../terminal/table.js';
import { causesView } from './causes.js';
import { itemOf, type Place, placeText } from './steps.js';

const PLACES_NAMED = 5;

export function stepFailuresView(entries: (Place & { error: Fault | null; run?: string })[]): string[] {
  const failures = entries.flatMap(({ error, ...entry }) => (error ? { ...entry, error } : []));
  if (failures.length === 0) return [];
  const causes = causesView(
    failures,
    (entry) => ({
      kind: `${entry.name} ${entry.error.code}`,
      message: entry.error.message,
      subject: itemOf(entry),
    }),
    (group, message) => {
      const [{ error, run }] = group;
      const others = group.length > PLACES_NAMED ? ` and ${count(group.length - PLACES_NAMED)} more` : '';
      return [
        `${paint.red(`${count(group.length)}×`)} ${message} ${paint.dim(`(${inert(error.code)})`)}`,
        ...indented([group.slice(0, PLACES_NAMED).map(placeText).join(', ') + others], '   '),
        ...indented(run ? [paint.dim(`The nested run: pawl workflow show ${inert(run)}`)] : [], '   '),
      ];
    },
  );
  return [paint.bold('Causes'), ...indented(causes)];
}
