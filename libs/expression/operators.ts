import type { ASTNode, BinaryOperator } from '@marcbachmann/cel-js';
import { KEY_KINDS, toKey } from './access.js';
import { discard, spend, spendText } from './budget.js';
import { compare, equal, ORDERED_KINDS } from './comparison.js';
import { Failure, placed } from './error.js';
import { add, divide, multiply, negate, remainder, subtract, type Arithmetic } from './numbers.js';
import {
  asCondition,
  constantTerm,
  expectKinds,
  wrongKind,
  type Context,
  type NodeOf,
  type Term,
} from './term.js';
import { Duration, Timestamp } from './time.js';
import {
  ANY_KIND,
  isNumeric,
  Kind,
  kindOf,
  memberOf,
  mismatchAdvice,
  nameKinds,
  type Value,
  type ValueMap,
} from './values.js';

/** The kinds of the left operand, the right operand and the result. `apply` is called with no others. */
type Overload = [left: number, right: number, result: number, apply: (left: never, right: never) => Value];

type Time = Timestamp | Duration;

const numeric = (apply: Arithmetic): Overload => [Kind.number, Kind.number, Kind.number, apply];

const later = (a: Time, b: Time) => new Timestamp(a.nanos + b.nanos);
const earlier = (a: Time, b: Time) => new Timestamp(a.nanos - b.nanos);
const total = (a: Time, b: Time) => new Duration(a.nanos + b.nanos);
const difference = (a: Time, b: Time) => new Duration(a.nanos - b.nanos);

function ordering(holds: (order: number) => boolean): Overload[] {
  const apply = (left: Value, right: Value) => holds(compare(left, right));
  return Object.values(Kind)
    .filter((kind) => kind & ORDERED_KINDS)
    .map((kind) => [kind, kind, Kind.bool, apply]);
}

function joinText(left: string, right: string): string {
  spendText(left.length + right.length);
  return left + right;
}

function joinLists(left: Value[], right: Value[]): Value[] {
  spend(4 + left.length + right.length);
  return left.concat(right);
}

function joinBytes(left: Uint8Array, right: Uint8Array): Uint8Array {
  spendText(128 + left.length + right.length);
  return Buffer.concat([left, right]);
}

const OVERLOADS: Record<BinaryOperator, Overload[]> = {
  '+': [
    numeric(add),
    [Kind.string, Kind.string, Kind.string, joinText],
    [Kind.list, Kind.list, Kind.list, joinLists],
    [Kind.bytes, Kind.bytes, Kind.bytes, joinBytes],
    [Kind.timestamp, Kind.duration, Kind.timestamp, later],
    [Kind.duration, Kind.timestamp, Kind.timestamp, later],
    [Kind.duration, Kind.duration, Kind.duration, total],
  ],
  '-': [
    numeric(subtract),
    [Kind.timestamp, Kind.duration, Kind.timestamp, earlier],
    [Kind.timestamp, Kind.timestamp, Kind.duration, difference],
    [Kind.duration, Kind.duration, Kind.duration, difference],
  ],
  '*': [numeric(multiply)],
  '/': [numeric(divide)],
  '%': [numeric(remainder)],
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
  '==': [[ANY_KIND, ANY_KIND, Kind.bool, equal]],
  '!=': [[ANY_KIND, ANY_KIND, Kind.bool, (left: Value, right: Value) => !equal(left, right)]],
  in: [
    [
      ANY_KIND,
      Kind.list,
      Kind.bool,
      (value: Value, list: Value[]) => list.some((each) => equal(value, each)),
    ],
    [KEY_KINDS, Kind.map, Kind.bool, (key: Value, map: ValueMap) => memberOf(map, toKey(key)) !== undefined],
  ],
};

export function compileBinary(node: NodeOf<BinaryOperator>, context: Context): Term {
  const left = context.compile(node.args[0]);
  const right = context.compile(node.args[1]);
  const overloads = OVERLOADS[node.op].filter(([a, b]) => a & left.kinds && b & right.kinds);
  if (overloads.length === 0 || ((node.op === '==' || node.op === '!=') && neverEqual(left, right))) {
    throw noOverload(node, left.kinds, right.kinds);
  }
  return {
    kinds: overloads.reduce((kinds, overload) => kinds | overload[2], 0),
    run(scope, locals) {
      const a = left.run(scope, locals);
      const b = right.run(scope, locals);
      const leftKind = kindOf(a);
      const rightKind = kindOf(b);
      for (const overload of overloads) {
        if (!(overload[0] & leftKind && overload[1] & rightKind)) continue;
        try {
          return overload[3](a as never, b as never);
        } catch (thrown) {
          throw placed(thrown, node);
        }
      }
      throw noOverload(node, leftKind, rightKind);
    },
  };
}

/** Anything may be compared with null or an optional; other kinds that cannot meet are a mistake. */
function neverEqual(left: Term, right: Term): boolean {
  const open = (term: Term) => term.kinds === Kind.null || term.kinds & Kind.optional;
  return !(left.kinds & right.kinds || open(left) || open(right));
}

function noOverload(node: ASTNode, left: number, right: number): Failure {
  const cause = `Cannot apply ${node.op} to ${nameKinds(left)} and ${nameKinds(right)}`;
  return new Failure(cause, mismatchAdvice(left | right), node);
}

/** As CEL asks, a deciding operand wins from either side, even when the other one fails. */
export function compileLogical(node: NodeOf<'&&' | '||'>, context: Context): Term {
  const operand = (side: ASTNode) => asCondition(context.compile(side), `An operand of ${node.op}`, side);
  const left = operand(node.args[0]);
  const right = operand(node.args[1]);
  const deciding = node.op === '||';
  return {
    kinds: Kind.bool,
    run(scope, locals) {
      let failure: Failure | undefined;
      try {
        if (left(scope, locals) === deciding) return deciding;
      } catch (thrown) {
        failure = discard(thrown);
      }
      if (right(scope, locals) === deciding) return deciding;
      if (failure) throw failure;
      return !deciding;
    },
  };
}

export function compileTernary({ args }: NodeOf<'?:'>, context: Context): Term {
  const condition = asCondition(context.compile(args[0]), 'The condition of ?:', args[0]);
  const then = context.compile(args[1]);
  const otherwise = context.compile(args[2]);
  return {
    kinds: then.kinds | otherwise.kinds,
    copied: then.copied && otherwise.copied,
    run: (scope, locals) => (condition(scope, locals) ? then : otherwise).run(scope, locals),
  };
}

export function compileNot(node: NodeOf<'!_'>, context: Context): Term {
  const operand = asCondition(context.compile(node.args), 'The operand of !', node.args);
  return { kinds: Kind.bool, run: (scope, locals) => !operand(scope, locals) };
}

export function compileNegation(node: NodeOf<'-_'>, context: Context): Term {
  const wanted = Kind.number | Kind.duration;
  const operand = expectKinds(context.compile(node.args), wanted, 'The operand of -', node);
  if (typeof operand.constant === 'bigint') return constantTerm(-operand.constant);
  return {
    kinds: operand.kinds & wanted,
    run(scope, locals) {
      const value = operand.run(scope, locals);
      if (value instanceof Duration) return new Duration(-value.nanos);
      if (isNumeric(value)) return negate(value);
      throw wrongKind(kindOf(value), wanted, 'The operand of -', node);
    },
  };
}
