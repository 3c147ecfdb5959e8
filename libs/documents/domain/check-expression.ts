import { ExpressionError } from '#expression/compile';
import type { Finding, Path } from './finding.js';

/** Runs a compilation for its errors alone. */
export function checkExpression(path: Path, compile: () => unknown): Finding[] {
  try {
    compile();
    return [];
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return [{ path: [...path, ...error.path], code: 'invalid_expression', message: error.message }];
  }
}
