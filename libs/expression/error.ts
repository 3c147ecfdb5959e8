import type { ASTNode } from '@marcbachmann/cel-js';

export type ExpressionErrorCode = 'invalid_expression' | 'expression_failed' | 'expression_budget';
export type Path = (string | number)[];

/** One line that gives the cause, its place in the expression and what to do next. */
export class ExpressionError extends Error {
  override readonly name = 'ExpressionError';
  readonly code: ExpressionErrorCode;
  /** Where the expression sits in the compiled value, such as `['total']` for a field of a map. */
  readonly path: Path;
  /** Whether it selected from a null that a call or a loop gave, rather than from a null in the data. */
  selectsFromNull = false;

  constructor(code: ExpressionErrorCode, message: string, path: Path = []) {
    // Every item of a page may fail, and a stack would say nothing about the expression.
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = limit;
    this.code = code;
    this.path = path;
  }
}

export interface Place {
  readonly input?: string;
  readonly pos: number;
}

/** What is thrown inside the library. It is no `Error`, since `||` and `exists` may discard thousands. */
export class Failure {
  selectsFromNull = false;

  constructor(
    readonly cause: string,
    readonly advice: string,
    public place?: Place,
  ) {}
}

/** The one failure that no operator may discard. */
export class BudgetFailure extends Failure {}

/** Gives a failure its place, unless something nearer to the cause already did. */
export function placed(thrown: unknown, place: Place): unknown {
  if (thrown instanceof Failure) thrown.place ??= place;
  return thrown;
}

/** Converts what the library threw; anything else is a defect, and is returned as it is. */
export function toExpressionError(
  thrown: unknown,
  code: ExpressionErrorCode,
  path: Path,
  source: string,
): unknown {
  const failure =
    thrown instanceof RangeError
      ? new BudgetFailure('The expression or its data is too large or too deep', 'make it smaller')
      : thrown;
  if (!(failure instanceof Failure)) return thrown;
  const overBudget = failure instanceof BudgetFailure && code === 'expression_failed';
  const where = failure.place?.input
    ? describe(failure.place.input, failure.place.pos)
    : `in \`${clip(source)}\``;
  const message = oneLine(`${failure.cause} ${where}; ${failure.advice}`);
  const error = new ExpressionError(overBudget ? 'expression_budget' : code, message, [...path]);
  error.selectsFromNull = failure.selectsFromNull;
  return error;
}

const EXCERPT = 80;

function describe(input: string, position: number): string {
  const from = input.length <= EXCERPT ? 0 : Math.max(0, position - EXCERPT / 2);
  const excerpt = `${from > 0 ? '…' : ''}${clip(input.slice(from))}`;
  const before = input.slice(0, position);
  const lineStart = before.lastIndexOf('\n') + 1;
  const line = lineStart > 0 ? `line ${before.split('\n').length}, ` : '';
  return `at ${line}column ${position - lineStart + 1} of \`${excerpt}\``;
}

/** Control characters and lone surrogates go too: messages are stored in Postgres and shown in terminals. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]\s*/gu, ' ').replace(/\p{Cs}/gu, '\ufffd');
}

export function clip(text: string, length = EXCERPT): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** Text from the data, short enough for a message. */
export function quote(text: string): string {
  return JSON.stringify(clip(text, 40));
}

/** The source of a node. The parser leaves outer parentheses out of its ranges, so those are not cited. */
export function cite(node: ASTNode): string {
  const source = node.input.slice(node.start, node.end);
  const whole = source.length <= 60 && source.split('(').length === source.split(')').length;
  return whole ? source : 'the value';
}
