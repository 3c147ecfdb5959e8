import type { ASTNode } from '@marcbachmann/cel-js';
import { fieldOf } from './access.js';
import { discard, keysOf, spend } from './budget.js';
import { Failure } from './error.js';
import { sortByKeys } from './functions/lists.js';
import { asCondition, expectKinds, wrongKind, type Context, type Run, type Term } from './term.js';
import { ABSENT, ANY_KIND, isMap, Kind, kindOf, optionalOf, unwrap, type Value } from './values.js';

/** A call whose arguments are not simply evaluated first. A method's receiver is its first argument. */
type Macro = (context: Context, ...args: ASTNode[]) => Term;

function variableName(node: ASTNode): string {
  if (node.op === 'id') return node.args;
  throw new Failure('Expected the name of a variable', 'write it as in list.map(x, x.id)', node);
}

/** What a macro does with the elements. `enter` pays for one pass and binds the variable. */
type Walk = (elements: Value[], enter: (element: Value) => void, ...args: Parameters<Run>) => Value;

/** A macro over the elements of a list or the keys of a map. */
function loop(kinds: number, plan: (body: (node: ASTNode) => Term, ...nodes: ASTNode[]) => Walk): Macro {
  return (context, rangeNode, variable, ...nodes) => {
    const wanted = Kind.list | Kind.map;
    const range = expectKinds(context.compile(rangeNode), wanted, 'What a loop runs over', rangeNode);
    const name = variableName(variable);
    const slot = context.locals.length;
    const before = context.price.units;
    const walk = plan((node) => context.compile(node, name), ...nodes);
    const price = 1 + context.price.units - before;
    context.price.units = before + 4;
    return {
      kinds,
      run(scope, locals) {
        const value = range.run(scope, locals);
        const elements = Array.isArray(value) ? value : isMap(value) ? keysOf(value) : undefined;
        if (!elements) throw wrongKind(kindOf(value), wanted, 'What a loop runs over', rangeNode);
        const enter = (element: Value) => {
          spend(price);
          locals[slot] = element;
        };
        return walk(elements, enter, scope, locals);
      },
    };
  };
}

function predicate(body: (node: ASTNode) => Term, node: ASTNode): Run<boolean> {
  return asCondition(body(node), 'The test of a loop', node);
}

/** Keeps the elements that pass `test`, as `transform` gives them. Either may be left out. */
function collect(test: Run<boolean> | undefined, transform: Run | undefined): Walk {
  return (elements, enter, scope, locals) => {
    const results: Value[] = [];
    for (const element of elements) {
      enter(element);
      if (!test || test(scope, locals)) results.push(transform ? transform(scope, locals) : element);
    }
    return results;
  };
}

/** `exists` and `all`. As with `||` and `&&`, a deciding element outvotes failing ones. */
function quantifier(deciding: boolean): Macro {
  return loop(Kind.bool, (body, node) => {
    const test = predicate(body, node);
    return (elements, enter, scope, locals) => {
      let first: Failure | undefined;
      for (const element of elements) {
        enter(element);
        try {
          if (test(scope, locals) === deciding) return deciding;
        } catch (thrown) {
          const failure = discard(thrown);
          first ??= failure;
        }
      }
      if (first) throw first;
      return !deciding;
    };
  });
}

const existsOne = loop(Kind.bool, (body, node) => {
  const passing = collect(predicate(body, node), undefined);
  return (...args) => (passing(...args) as Value[]).length === 1;
});

const sortBy = loop(Kind.list, (body, node) => {
  const keys = collect(undefined, body(node).run);
  return (elements, ...rest) => sortByKeys(elements, keys(elements, ...rest) as Value[]);
});

const has: Macro = (context, node) => {
  if (node.op !== '.') {
    throw new Failure('has() takes a field', "write has(a.b), or 'b' in a for any other key", node);
  }
  const [ownerNode, key] = node.args;
  const owner = context.compile(ownerNode).run;
  return { kinds: Kind.bool, run: (scope, locals) => fieldOf(owner(scope, locals), key) !== undefined };
};

const bind: Macro = (context, variable, valueNode, bodyNode) => {
  const value = context.compile(valueNode).run;
  const body = context.compile(bodyNode, variableName(variable));
  const slot = context.locals.length;
  return {
    kinds: body.kinds,
    run(scope, locals) {
      locals[slot] = value(scope, locals);
      return body.run(scope, locals);
    },
  };
};

function compileOptional(context: Context, node: ASTNode): Run {
  const term = context.compile(node);
  if (term.kinds & Kind.optional) return term.run;
  throw new Failure('This value is not optional', 'select it with .? or [?…], as in a.?b.orValue(…)', node);
}

const orValue: Macro = (context, node, fallbackNode) => {
  const optional = compileOptional(context, node);
  const fallback = context.compile(fallbackNode).run;
  return {
    kinds: ANY_KIND,
    run(scope, locals) {
      const content = unwrap(optional(scope, locals));
      return content === undefined ? fallback(scope, locals) : content;
    },
  };
};

const or: Macro = (context, node, fallbackNode) => {
  const { run } = orValue(context, node, fallbackNode);
  return { kinds: Kind.optional, run: (scope, locals) => optionalOf(run(scope, locals)) };
};

/** Optionals do not nest, so this is `optFlatMap` as well. */
const optMap: Macro = (context, node, variable, bodyNode) => {
  const optional = compileOptional(context, node);
  const body = context.compile(bodyNode, variableName(variable)).run;
  const slot = context.locals.length;
  return {
    kinds: Kind.optional,
    run(scope, locals) {
      const content = unwrap(optional(scope, locals));
      if (content === undefined) return ABSENT;
      locals[slot] = content;
      return optionalOf(body(scope, locals));
    },
  };
};

const MACRO_LIST: [name: string, arity: number, macro: Macro][] = [
  ['has', 1, has],
  ['cel.bind', 3, bind],
  ['all', 3, quantifier(false)],
  ['exists', 3, quantifier(true)],
  ['exists_one', 3, existsOne],
  ['existsOne', 3, existsOne],
  ['filter', 3, loop(Kind.list, (body, test) => collect(predicate(body, test), undefined))],
  ['map', 3, loop(Kind.list, (body, transform) => collect(undefined, body(transform).run))],
  ['map', 4, loop(Kind.list, (body, test, transform) => collect(predicate(body, test), body(transform).run))],
  ['sortBy', 3, sortBy],
  ['or', 2, or],
  ['orValue', 2, orValue],
  ['optMap', 3, optMap],
  ['optFlatMap', 3, optMap],
];

export const MACRO_NAMES = new Set(MACRO_LIST.map(([name]) => name));

export function findMacro(name: string, arity: number): Macro | undefined {
  return MACRO_LIST.find((entry) => entry[0] === name && entry[1] === arity)?.[2];
}
