import type { ASTNode } from '@marcbachmann/cel-js';
import { closest, distance } from 'fastest-levenshtein';
import { spendText } from './budget.js';
import { clip, Failure, placed, quote } from './error.js';
import { FUNCTIONS } from './functions/catalog.js';
import type { Definition } from './functions/definition.js';
import { compileHostCall, writtenCall } from './host.js';
import { findMacro, MACRO_NAMES } from './macros.js';
import type { Context, NodeOf, Term } from './term.js';
import { Kind, kindOf, mismatchAdvice, nameKinds, type Value } from './values.js';

const NAMES = [...FUNCTIONS.keys(), ...MACRO_NAMES];
const NAMESPACES = new Set(NAMES.filter((name) => name.includes('.')).map((name) => name.split('.')[0]));

/** `f(a, b)` and `a.f(b)` are the same call. */
export function compileCall(node: NodeOf<'call' | 'rcall'>, context: Context): Term {
  const hosted = compileHostCall(node, context);
  if (hosted) return hosted;
  const [name, argumentNodes] = resolve(node, context);
  const macro = findMacro(name, argumentNodes.length);
  if (macro) return macro(context, ...argumentNodes);
  if (MACRO_NAMES.has(name)) {
    throw new Failure(`Wrong number of arguments for ${name}()`, 'see its form in docs/expressions.md', node);
  }
  const definitions = FUNCTIONS.get(name);
  if (!definitions) throw unknownFunction(name, node, context);

  let args = argumentNodes.map((argument) => context.compile(argument));
  if (args.length > 1 && definitions.some((definition) => definition.gathers)) args = [listOf(args)];
  const kinds = args.map((argument) => argument.kinds);
  const overloads = definitions.filter((definition) => fits(definition, kinds));
  if (overloads.length === 0) throw noOverload(name, definitions, kinds, node);

  const prepared = overloads.map((definition) => prepare(definition, args, argumentNodes));
  context.price.units += 4 + args.length;
  return {
    kinds: overloads.reduce((all, definition) => all | definition.result, 0),
    run(scope, locals) {
      const values = args.map((argument) => argument.run(scope, locals));
      const given = values.map(kindOf);
      const index = overloads.findIndex((definition) => fits(definition, given));
      if (index < 0) throw noOverload(name, definitions, given, node);
      try {
        return prepared[index]!(values);
      } catch (thrown) {
        throw placed(thrown, node);
      }
    },
  };
}

/** A name such as `math.round` wins over a variable called `math`, so the two can live side by side. */
function resolve(node: NodeOf<'call' | 'rcall'>, context: Context): [name: string, args: ASTNode[]] {
  if (node.op === 'call') return node.args;
  const [name, receiver, args] = node.args;
  if (receiver.op === 'id' && NAMESPACES.has(receiver.args)) {
    const qualified = `${receiver.args}.${name}`;
    const isVariable = context.locals.includes(receiver.args) || context.variables.includes(receiver.args);
    if (!isVariable || NAMES.includes(qualified)) return [qualified, args];
  }
  return [name, [receiver, ...args]];
}

export function listOf(elements: Term[]): Term {
  return { kinds: Kind.list, run: (scope, locals) => elements.map((element) => element.run(scope, locals)) };
}

function fits({ parameters }: Definition, kinds: number[]): boolean {
  if (parameters.length !== kinds.length) return false;
  for (let index = 0; index < kinds.length; index++)
    if (!(parameters[index]!.kinds & kinds[index]!)) return false;
  return true;
}

/** Literal arguments are converted once, so a bad pattern or time zone is refused before any data comes. */
function prepare(
  { parameters, apply }: Definition,
  args: Term[],
  nodes: ASTNode[],
): (values: Value[]) => Value {
  const converted = args.map(({ constant }, index) => {
    try {
      return constant === undefined ? undefined : parameters[index]!.accept(constant);
    } catch (thrown) {
      throw placed(thrown, nodes[index]!);
    }
  });
  return (values) =>
    apply(
      ...values.map((value, index) => {
        // Every function may read its text once for this; one that does more pays for the rest itself.
        if (typeof value === 'string' || value instanceof Uint8Array) spendText(value.length);
        return converted[index] ?? parameters[index]!.accept(value);
      }),
    );
}

function unknownFunction(name: string, node: NodeOf<'call' | 'rcall'>, { variables }: Context): Failure {
  const [owner] = writtenCall(node)?.[0].split('.') ?? [];
  const hosted = variables.filter((each) => each.startsWith(`${owner}.`));
  if (hosted.length > 0)
    return new Failure(`Unknown function ${quote(name)}`, `use ${hosted.join(' or ')}`, node);
  const short = clip(name, 40);
  const nearest = closest(short, NAMES);
  const advice =
    distance(short, nearest) <= Math.max(1, short.length / 3)
      ? `did you mean ${nearest}()?`
      : 'see the list in docs/expressions.md';
  return new Failure(`Unknown function ${quote(name)}`, advice, node);
}

function noOverload(name: string, definitions: Definition[], kinds: number[], node: ASTNode): Failure {
  const form = (list: number[]) => `(${list.map(nameKinds).join(', ')})`;
  const union = (list: number[]) => list.reduce((all, each) => all | each, 0);
  const forms = definitions.map(({ parameters }) => parameters.map((parameter) => parameter.kinds));
  const advice = forms.some((each) => each.length === kinds.length)
    ? mismatchAdvice(union(kinds), union(forms.flat()))
    : 'check the number of arguments';
  const cause = `${name}() takes ${forms.map(form).join(' or ')}, not ${clip(form(kinds))},`;
  return new Failure(cause, advice, node);
}
