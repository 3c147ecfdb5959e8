import type { Change } from '#client/answers';
import { canonicalJson, isJsonObject, type Json, memberOf } from '#expression/json';
import type { Path } from './finding.js';

/** The smallest values that differ. Objects are compared key by key, and anything else as a whole. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path: Path = []): Change[] {
  if (isJsonObject(before) && isJsonObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) =>
      changesBetween(memberOf(before, key), memberOf(after, key), [...path, key]),
    );
  }
  const isSame =
    before !== undefined && after !== undefined && canonicalJson(before) === canonicalJson(after);
  return isSame ? [] : [{ path, before, after }];
}

/** The same changes, with their values taken from other documents, such as masked ones. */
export function shownAs(changes: Change[], before: Json, after: Json): Change[] {
  const at = (document: Json, path: Path) => path.reduce<Json | undefined>(memberOf, document);
  return changes.map(({ path }) => ({ path, before: at(before, path), after: at(after, path) }));
}
