import { toKey } from '../access.js';
import { keysOf, spend } from '../budget.js';
import { Failure } from '../error.js';
import { setMember } from '../json.js';
import { Kind, type Value, type ValueMap } from '../values.js';
import { define, list, map } from './definition.js';

/** A member that the caller's scope leaves undefined does not exist, as in its JSON. */
function keys(source: ValueMap): string[] {
  return keysOf(source).filter((key) => source[key] !== undefined);
}

function entries(source: ValueMap): Value[] {
  const names = keys(source);
  spend(names.length * 6);
  return names.map((key) => [key, source[key]!]);
}

function fromEntries(pairs: Value[]): ValueMap {
  spend(pairs.length * 24);
  const built: ValueMap = {};
  for (const pair of pairs) {
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw new Failure('An entry is not a list of two', 'write each as [key, value]');
    }
    setMember(built, toKey(pair[0]!), pair[1]!);
  }
  return built;
}

function select(keep: boolean) {
  return (source: ValueMap, names: Value[]): ValueMap => {
    spend(names.length * 6);
    const listed = new Set(names.map(toKey));
    const kept = keys(source).filter((key) => listed.has(key) === keep);
    return fromEntries(kept.map((key) => [key, source[key]!]));
  };
}

export const MAPS = [
  define('size', [map], Kind.number, (source) => BigInt(keys(source).length)),
  define('keys', [map], Kind.list, keys),
  define('values', [map], Kind.list, (source) => keys(source).map((key) => source[key]!)),
  define('entries', [map], Kind.list, entries),
  define('fromEntries', [list], Kind.map, fromEntries),
  define('merge', [map, map], Kind.map, (base, over) => fromEntries([...entries(base), ...entries(over)])),
  define('pick', [map, list], Kind.map, select(true)),
  define('omit', [map, list], Kind.map, select(false)),
];
