import { spendText, withBudget } from './budget.js';
import { ExpressionError, Failure, placed, toExpressionError, type Path } from './error.js';
import { isJsonObject, setMember, type Json, type JsonObject } from './json.js';
import { toJson, toText } from './output.js';
import { compileTree, parseSource } from './program.js';
import { loneSource, OPEN, splitTemplate, type Segment } from './template.js';
import { asCondition, constantTerm, type Run, type Scope, type Term } from './term.js';
import { Kind } from './values.js';

export { ExpressionError };
export type { Scope };

/** Never changes the scope, though the result may share structure with it. Each call has one work budget. */
export type Evaluate<T = Json> = (scope: Scope) => T;

type Encode = (text: string) => string;

/** Gives `undefined` for an absent optional. */
type Part = Evaluate<Json | undefined>;

/** One expression, with or without the `${{ }}` wrapper. An absent optional gives null. */
export function compileExpression(source: string, variables: readonly string[]): Evaluate {
  return compileMap(source, variables);
}

/** As `compileExpression`, for where any value would pass, so that text built by mistake would too. */
export function compileLoneExpression(source: string, variables: readonly string[]): Evaluate {
  return compileValue(source, () => expressionTerm(source, variables, true));
}

/** An expression that must give true or false. */
export function compileCondition(source: string, variables: readonly string[]): Evaluate<boolean> {
  const condition = reporting([], source, () => {
    const term = expressionTerm(source, variables);
    return asCondition(term, 'A condition');
  });
  return (scope) => withBudget(condition, scope);
}

/** Every string in `map` is an expression. A field whose value is an absent optional is left out. */
export function compileMap(map: Json, variables: readonly string[]): Evaluate {
  return compileValue(map, (source) => expressionTerm(source, variables));
}

/**
 * Every string in `value` is literal text around any `${{ … }}`. With `encode`, each interpolated value, a
 * lone one too, becomes text and passes through it, while the literal parts stay as written.
 */
export function compileTemplate(
  value: Json,
  variables: readonly string[],
  options: { encode?: Encode } = {},
): Evaluate {
  return compileValue(value, (text) => templateTerm(text, variables, options.encode));
}

function compileValue(value: Json, termOf: (text: string) => Term): Evaluate {
  const part = compilePart(value, [], termOf);
  return (scope) => withBudget(part, scope) ?? null;
}

function compilePart(value: Json, path: Path, termOf: (text: string) => Term): Part {
  if (typeof value === 'string') return reporting(path, value, () => jsonOf(termOf(value)));
  if (Array.isArray(value)) {
    const elements = value.map((element, index) => compilePart(element, [...path, index], termOf));
    return (scope) => elements.map((element) => element(scope) ?? null);
  }
  if (!isJsonObject(value)) return () => value;
  const fields = Object.entries(value).map(([key, member]) => ({
    key,
    part: compilePart(member, [...path, key], termOf),
  }));
  return (scope) => {
    const record: JsonObject = {};
    for (const { key, part } of fields) {
      const member = part(scope);
      if (member !== undefined) setMember(record, key, member);
    }
    return record;
  };
}

function jsonOf({ run, copied }: Term): Run<Json | undefined> {
  return copied ? (run as Run<Json>) : (scope, locals) => toJson(run(scope, locals));
}

/** Turns every failure, of compiling now or of evaluating later, into an ExpressionError with its path. */
function reporting<T>(path: Path, source: string, compile: () => Run<T>): Evaluate<T> {
  let run: Run<T>;
  try {
    run = withBudget(compile, undefined);
  } catch (thrown) {
    throw toExpressionError(thrown, 'invalid_expression', path, source);
  }
  return (scope) => {
    try {
      return run(scope, []);
    } catch (thrown) {
      throw toExpressionError(thrown, 'expression_failed', path, source);
    }
  };
}

/** Bare CEL if it parses as such, since a CEL string may hold `${{`; otherwise text with wrappers. */
function expressionTerm(source: string, variables: readonly string[], isLone = false): Term {
  let tree;
  try {
    tree = parseSource(source.trim());
  } catch (thrown) {
    if (!source.includes(OPEN)) throw thrown;
    if (!isLone || loneSource(splitTemplate(source)) !== undefined) return templateTerm(source, variables);
    throw new Failure(
      `There is text outside ${OPEN} … }}`,
      `put the whole expression inside one ${OPEN} … }}`,
    );
  }
  return compileTree(tree, variables);
}

function templateTerm(text: string, variables: readonly string[], encode?: Encode): Term {
  if (!text.includes(OPEN)) return { ...constantTerm(text), copied: true };
  const segments = splitTemplate(text);
  const lone = loneSource(segments);
  if (lone !== undefined && !encode) return compileTree(parseSource(lone), variables);
  const pieces = (lone === undefined ? segments : [{ source: lone }]).map((segment) =>
    compilePiece(segment, variables, encode),
  );
  return {
    kinds: Kind.string,
    run: (scope, locals) => pieces.reduce((built, piece) => built + piece(scope, locals), ''),
  };
}

function compilePiece(segment: Segment, variables: readonly string[], encode?: Encode): Run<string> {
  if (typeof segment === 'string') return () => segment;
  const tree = parseSource(segment.source);
  const { run } = compileTree(tree, variables);
  return (scope, locals) => {
    const value = run(scope, locals);
    try {
      return encode ? encoded(toText(value), encode) : toText(value);
    } catch (thrown) {
      throw placed(thrown, tree);
    }
  };
}

function encoded(text: string, encode: Encode): string {
  spendText(text.length * 8);
  try {
    return encode(text);
  } catch (thrown) {
    if (!(thrown instanceof URIError)) throw thrown;
    throw new Failure('The text is not valid Unicode and cannot be encoded', 'correct it at its source');
  }
}

/** Makes the failures of an evaluation name the place that it has in a document. */
export function under<S, T>(place: Path, evaluate: (scope: S) => T): (scope: S) => T {
  return (scope) => {
    try {
      return evaluate(scope);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      throw Object.assign(error, { path: [...place, ...error.path] });
    }
  };
}
