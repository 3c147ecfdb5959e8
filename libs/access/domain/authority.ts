import { canonicalJson, type Json, memberOf } from '#expression/json';

type Path = (string | number)[];
type Node = Record<string, unknown>;

const MARK = 'x-authority';
const MAX_DEPTH = 128;
/** Keywords whose values are data or names, where a key that looks like the mark means nothing. */
const DATA_KEYWORDS = new Set(['const', 'enum', 'default', 'examples', 'required', 'dependentRequired']);
/** Keywords that map names to schemas. */
const SCHEMA_MAPS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null;

/**
 * Throws unless every `x-authority` mark can be enforced. A mark counts only when plain `properties` and
 * `items` lead to it. Anywhere else it would apply to some values and not to others, and be ignored silently.
 */
export function assertEnforceable(root: unknown): void {
  const visit = (node: unknown, place: string, barrier: string | null, ancestors: unknown[]): void => {
    if (!isNode(node)) return;
    if (ancestors.includes(node)) throw new Error(`the schema has a cycle at ${place}`);
    if (ancestors.length >= MAX_DEPTH)
      throw new Error(`the schema is nested deeper than ${MAX_DEPTH} levels`);
    const descend = (child: unknown, step: string, under: string | null) =>
      visit(child, `${place}/${step}`, under, [...ancestors, node]);
    for (const [keyword, value] of Object.entries(node)) {
      if (keyword === MARK) {
        if (value !== 'subject') throw new Error(`${MARK} at ${place} must be "subject"`);
        if (barrier)
          throw new Error(`${MARK} at ${place} is under "${barrier}", where it cannot be enforced`);
      } else if (keyword === '$ref' || keyword === '$dynamicRef') {
        descend(resolve(root, value, place), keyword, barrier ?? keyword);
      } else if (isNode(value) && !DATA_KEYWORDS.has(keyword)) {
        const isPlain =
          keyword === 'properties' || (keyword === 'items' && !Array.isArray(value) && !node.prefixItems);
        const under = barrier ?? (isPlain ? null : keyword);
        if (!SCHEMA_MAPS.has(keyword) && !Array.isArray(value)) descend(value, keyword, under);
        else for (const [name, child] of Object.entries(value)) descend(child, `${keyword}/${name}`, under);
      }
    }
  };
  visit(root, '#', null, []);
}

function resolve(root: unknown, reference: unknown, place: string): unknown {
  const steps =
    typeof reference === 'string' && /^#(\/|$)/.test(reference) ? reference.split('/').slice(1) : undefined;
  const target = steps?.reduce((node, step) => {
    const key = decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~');
    return isNode(node) && Object.hasOwn(node, key) ? node[key] : undefined;
  }, root);
  if (target === undefined)
    throw new Error(`the reference at ${place} must be a JSON pointer into the same schema`);
  return target;
}

/** The marked values that differ between two inputs, those that were added or removed included. */
export function changedMarks(
  schema: unknown,
  before: Json | undefined,
  after: Json | undefined,
  path: Path = [],
): Path[] {
  if (!isNode(schema) || (before === undefined && after === undefined)) return [];
  if (schema[MARK]) {
    const isSame =
      before !== undefined && after !== undefined && canonicalJson(before) === canonicalJson(after);
    return isSame ? [] : [path];
  }
  const [left, right] = [before, after].map((value) => (Array.isArray(value) ? value : [])) as [
    Json[],
    Json[],
  ];
  return [
    ...Object.entries(isNode(schema.properties) ? schema.properties : {}).flatMap(([key, property]) =>
      changedMarks(property, memberOf(before, key), memberOf(after, key), [...path, key]),
    ),
    ...(left.length > right.length ? left : right).flatMap((_, index) =>
      changedMarks(schema.items, left[index], right[index], [...path, index]),
    ),
  ];
}
