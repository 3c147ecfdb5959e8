import { CALENDAR } from './calendar.js';
import { CONVERSIONS } from './conversions.js';
import type { Definition } from './definition.js';
import { ENCODINGS } from './encodings.js';
import { LISTS } from './lists.js';
import { MAPS } from './maps.js';
import { MATH } from './math.js';
import { OPTIONALS } from './optionals.js';
import { PATTERNS } from './patterns.js';
import { STRINGS } from './strings.js';

const DEFINITIONS = [
  CALENDAR,
  CONVERSIONS,
  ENCODINGS,
  LISTS,
  MAPS,
  MATH,
  OPTIONALS,
  PATTERNS,
  STRINGS,
].flat();

/** The overloads of every function, by each of its spellings. */
export const FUNCTIONS: ReadonlyMap<string, Definition[]> = new Map(
  DEFINITIONS.flatMap(({ names }) => names).map((name) => [
    name,
    DEFINITIONS.filter(({ names }) => names.includes(name)),
  ]),
);
