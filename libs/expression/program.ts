import { Environment, ParseError, type ASTNode } from '@marcbachmann/cel-js';
import { isNumber } from 'lossless-json';
import { compileIndex, compileSelect, KEY_KINDS, toKey } from './access.js';
import { compileCall, listOf } from './calls.js';
import { clip, Failure, placed, quote } from './error.js';
import { ExactNumber, setMember } from './json.js';
import { noteMentions } from './mentions.js';
import { compareNumbers, widen } from './numbers.js';
import { compileBinary, compileLogical, compileNegation, compileNot, compileTernary } from './operators.js';
import { constantTerm, expectKinds, type Context, type NodeOf, type Term } from './term.js';
import { ANY_KIND, JSON_KINDS, Kind, TypeName, type Value, type ValueMap } from './values.js';

const MAX_SOURCE_LENGTH = 100_000;

/** The parser bounds brackets but not chains such as `a + b + …`, which nest just as deeply. */
const MAX_DEPTH = 500;

const TYPE_NAMES = new Set(['bool', 'int', 'double', 'string', 'bytes', 'list', 'map', 'null_type', 'type']);

/**
 * cel-js parses, and its tree is compiled to closures here. Its own evaluator does not let a built-in be
 * replaced, and those backtrack in `matches`, read the host's time zone, reject or drop a `constructor` key
 * and count no work.
 */
const parser = new Environment({ enableOptionalTypes: true });

export function parseSource(source: string): ASTNode {
  if (source.trim() === '') throw new Failure('The expression is empty', "write one, or '' for empty text");
  if (source.length > MAX_SOURCE_LENGTH) {
    throw new Failure(`The expression is over ${MAX_SOURCE_LENGTH} characters long`, 'shorten it');
  }
  try {
    return parser.parse(source).ast;
  } catch (thrown) {
    if (!(thrown instanceof ParseError)) throw thrown;
    const place = { input: source, pos: thrown.range?.start ?? 0 };
    throw new Failure(clip(thrown.summary), 'correct the syntax, and put literal text in quotes', place);
  }
}

export function compileTree(root: ASTNode, variables: readonly string[]): Term {
  noteMentions(root);
  const price = { units: 0 };
  const contextAt = (locals: readonly string[], depth: number): Context => ({
    variables,
    locals,
    price,
    compile(node, local) {
      if (depth > MAX_DEPTH) throw new Failure(`Over ${MAX_DEPTH} operations nest`, 'split them up', node);
      price.units += 1;
      return compileNode(node, contextAt(local === undefined ? locals : [...locals, local], depth + 1));
    },
  });
  return contextAt([], 0).compile(root);
}

function compileNode(node: ASTNode, context: Context): Term {
  switch (node.op) {
    case 'value':
      return constantTerm(literalOf(node));
    case 'id':
      return compileVariable(node, context);
    case '.':
    case '.?':
      return compileSelect(node, context);
    case '[]':
    case '[?]':
      return compileIndex(node, context);
    case 'call':
    case 'rcall':
      return compileCall(node, context);
    case 'list':
      context.price.units += 4;
      return listOf(node.args.map((element) => context.compile(element)));
    case 'map':
      return compileMapLiteral(node, context);
    case '?:':
      return compileTernary(node, context);
    case '&&':
    case '||':
      return compileLogical(node, context);
    case '!_':
      return compileNot(node, context);
    case '-_':
      return compileNegation(node, context);
    default:
      context.price.units += 2;
      return compileBinary(node, context);
  }
}

/** A number keeps its value even where an int or a double cannot hold it. A uint is an int. */
function literalOf({ args: value, input, start, end }: NodeOf<'value'>): Value {
  if (typeof value === 'number') {
    const text = input.slice(start, end);
    const exact = isNumber(text) ? new ExactNumber(text) : value;
    return compareNumbers(exact, value) === 0 ? value : exact;
  }
  if (typeof value === 'bigint') return widen(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  return widen(value.value);
}

function compileVariable(node: NodeOf<'id'>, { variables, locals }: Context): Term {
  const name = node.args;
  const slot = locals.lastIndexOf(name);
  if (slot >= 0) return { kinds: ANY_KIND, run: (_scope, values) => values[slot] ?? null };
  if (variables.includes(name)) {
    const inherited = name in Object.prototype;
    return {
      kinds: JSON_KINDS,
      copied: true,
      run(scope) {
        const value = inherited && !Object.hasOwn(scope, name) ? undefined : scope[name];
        if (value !== undefined) return value as Value;
        throw new Failure(`The variable ${quote(name)} has no value`, 'use it only where it is set', node);
      },
    };
  }
  if (TYPE_NAMES.has(name)) return constantTerm(TypeName.of(name));
  const known = [...new Set([...variables, ...locals])].join(', ');
  const advice = known ? `use one of ${clip(known, 200)}, or put` : 'there are none here, so put';
  throw new Failure(`Unknown variable ${quote(name)}`, `${advice} literal text in quotes`, node);
}

function compileMapLiteral(node: NodeOf<'map'>, context: Context): Term {
  const entries = node.args.map(([keyNode, valueNode]) => ({
    keyNode,
    key: expectKinds(context.compile(keyNode), KEY_KINDS, 'A map key', keyNode),
    value: context.compile(valueNode),
  }));
  // V8 makes a new hidden class or a hash table for a computed key, and a hash table for a large map.
  const computed = entries.filter(({ key }) => typeof key.constant !== 'string').length;
  context.price.units += 4 + computed * 32 + (entries.length > 16 ? entries.length * 4 : 0);
  return {
    kinds: Kind.map,
    run(scope, locals) {
      const map: ValueMap = {};
      for (const { keyNode, key, value } of entries) {
        let name = key.constant;
        try {
          if (typeof name !== 'string') name = toKey(key.run(scope, locals));
        } catch (thrown) {
          throw placed(thrown, keyNode);
        }
        setMember(map, name, value.run(scope, locals));
      }
      return map;
    },
  };
}
