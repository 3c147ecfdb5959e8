import type { ASTNode } from '@marcbachmann/cel-js';
import { spendKey } from './budget.js';
import { cite, clip, Failure, placed, quote } from './error.js';
import { numberKey, toDouble } from './numbers.js';
import { expectKinds, type Context, type NodeOf, type Term } from './term.js';
import {
  ABSENT,
  ANY_KIND,
  isMap,
  isNumeric,
  isOptional,
  JSON_KINDS,
  Kind,
  memberOf,
  nameKindOf,
  optionalOf,
  unwrap,
  type Value,
} from './values.js';

export const KEY_KINDS = Kind.string | Kind.number | Kind.bool;

/** Maps are JSON objects, so a number or a bool stands for its text: `{1: 'a'}[1.0]` is `'a'`. */
export function toKey(key: Value): string {
  if (typeof key === 'boolean') return String(key);
  if (typeof key !== 'string' && !isNumeric(key)) {
    throw new Failure(`A map key cannot be ${nameKindOf(key)}`, 'use a string, a number or a bool');
  }
  const text = typeof key === 'string' ? key : numberKey(key);
  spendKey(text);
  return text;
}

/** The field of a map, or of a map in an optional. */
export function fieldOf(target: Value, key: string): Value | undefined {
  const content = unwrap(target);
  return content !== undefined && isMap(content) ? memberOf(content, key) : undefined;
}

/** `a.b` and `a.?b`. Once a chain is optional it stays so: `a.?b.c` is absent if either is missing. */
export function compileSelect(node: NodeOf<'.' | '.?'>, context: Context): Term {
  const [targetNode, key] = node.args;
  const target = compileTarget(
    targetNode,
    Kind.map,
    `The owner of .${clip(key, 40)}`,
    node.op === '.?',
    context,
  );
  const { run } = target;
  if (node.op === '.?') {
    return { kinds: Kind.optional, run: (scope, locals) => optionalOf(fieldOf(run(scope, locals), key)) };
  }

  const inherited = key in Object.prototype;
  const missing = explainMissingField(node);
  return {
    ...partOf(target),
    run(scope, locals) {
      const owner = run(scope, locals);
      if (isMap(owner)) {
        const value = inherited ? memberOf(owner, key) : owner[key];
        if (value !== undefined) return value;
      } else if (isOptional(owner)) return optionalOf(fieldOf(owner, key));
      throw noteOwner(missing(owner), owner, targetNode);
    },
  };
}

function explainMissingField(node: NodeOf<'.' | '.?'>): (owner: Value) => Failure {
  const key = quote(node.args[1]);
  const name = cite(node.args[0]);
  const advice = `if it may be absent, write .?${clip(node.args[1], 40)}.orValue(…)`;
  return (owner) =>
    new Failure(
      isMap(owner) ? `No key ${key} in ${name}` : `No key ${key} in ${name}, which is ${nameKindOf(owner)},`,
      advice,
      node,
    );
}

/** `a[b]` and `a[?b]`. */
export function compileIndex(node: NodeOf<'[]' | '[?]'>, context: Context): Term {
  const [targetNode, indexNode] = node.args;
  const optional = node.op === '[?]';
  const target = compileTarget(targetNode, Kind.list | Kind.map, 'An indexed value', optional, context);
  const indexKinds = target.kinds === Kind.list ? Kind.number : KEY_KINDS;
  const index = expectKinds(context.compile(indexNode), indexKinds, 'An index', indexNode);
  const name = cite(targetNode);
  return {
    ...(optional ? { kinds: Kind.optional } : partOf(target)),
    run(scope, locals) {
      const owner = target.run(scope, locals);
      const content = unwrap(owner);
      if (content === undefined) return ABSENT;
      const key = index.run(scope, locals);
      let value: Value | undefined;
      try {
        value = elementOf(content, key);
      } catch (thrown) {
        throw placed(thrown, indexNode);
      }
      if (optional || isOptional(owner)) return optionalOf(value);
      if (value !== undefined) return value;
      const what =
        isNumeric(key) && !isMap(owner) ? `index ${clip(String(key), 40)}` : `key ${quote(toKey(key))}`;
      const size = Array.isArray(owner) ? `a list of ${owner.length}` : nameKindOf(owner);
      const failure = new Failure(
        `No ${what} in ${name}${isMap(owner) ? '' : `, which is ${size},`}`,
        'if it may be absent, write [?…].orValue(…), the indexed form of .?',
        indexNode,
      );
      throw noteOwner(failure, owner, targetNode);
    },
  };
}

function noteOwner(failure: Failure, owner: Value, { op, args }: ASTNode): Failure {
  const isSelected =
    op === '.' || (op === '[]' && args[1].op === 'value' && typeof args[1].args === 'string');
  failure.selectsFromNull = owner === null && !isSelected;
  return failure;
}

function elementOf(owner: Value, key: Value): Value | undefined {
  if (isMap(owner)) return memberOf(owner, toKey(key));
  if (!isNumeric(key)) return void toKey(key);
  const index = toDouble(key);
  return Array.isArray(owner) && Number.isInteger(index) && index >= 0 ? owner[index] : undefined;
}

function compileTarget(
  node: ASTNode,
  kinds: number,
  role: string,
  optional: boolean,
  context: Context,
): Term {
  const target = context.compile(node);
  const tolerated = Kind.optional | (optional ? Kind.null : 0);
  return target.kinds & tolerated ? target : expectKinds(target, kinds, role, node);
}

/** What is known about a member or an element of `target`. */
function partOf(target: Term): Omit<Term, 'run'> {
  if (target.copied) return { kinds: JSON_KINDS, copied: true };
  return { kinds: target.kinds === Kind.optional ? Kind.optional : ANY_KIND };
}
