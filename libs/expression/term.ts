import type { ASTNode } from '@marcbachmann/cel-js';
import { Failure } from './error.js';
import { kindOf, mismatchAdvice, nameKinds, Kind, type Value } from './values.js';

export type Scope = Record<string, unknown>;

/** `locals` holds the variables of the enclosing macros, outermost first. */
export type Run<T = Value> = (scope: Scope, locals: Value[]) => T;

/** A compiled part of an expression, with what is known about it before any data is seen. */
export interface Term {
  readonly run: Run;
  /** Every kind that `run` may give. */
  readonly kinds: number;
  /** The value of a literal. */
  readonly constant?: Value;
  /** Set when the value is a part of the scope: Json of a size that the caller has already accepted. */
  readonly copied?: boolean;
}

export interface Context {
  readonly variables: readonly string[];
  readonly locals: readonly string[];
  /** The price of the nodes compiled so far. A loop pays its body's share on each pass. */
  readonly price: { units: number };
  /** Compiles a child node, with one more local variable in view if it is named. */
  compile(node: ASTNode, local?: string): Term;
}

export type NodeOf<Op extends ASTNode['op']> = Extract<ASTNode, { op: Op }>;

export function constantTerm(constant: Value): Term {
  return { run: () => constant, kinds: kindOf(constant), constant };
}

/** Refuses a term that can never be of a wanted kind. */
export function expectKinds(term: Term, wanted: number, role: string, node?: ASTNode): Term {
  if (term.kinds & wanted) return term;
  throw wrongKind(term.kinds, wanted, role, node);
}

export function wrongKind(given: number, wanted: number, role: string, node?: ASTNode): Failure {
  const advice =
    wanted === Kind.bool && given !== Kind.optional
      ? 'compare it with something, as in x != null'
      : mismatchAdvice(given, wanted);
  return new Failure(`${role} must be ${nameKinds(wanted)}, not ${nameKinds(given)},`, advice, node);
}

/** A term that must give true or false: refused now if it never can, and checked each time if it may. */
export function asCondition(term: Term, role: string, node?: ASTNode): Run<boolean> {
  const { run } = expectKinds(term, Kind.bool, role, node);
  if (term.kinds === Kind.bool) return run as Run<boolean>;
  return (scope, locals) => {
    const value = run(scope, locals);
    if (typeof value === 'boolean') return value;
    throw wrongKind(kindOf(value), Kind.bool, role, node);
  };
}
