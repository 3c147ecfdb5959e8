import { checkExpression } from '#documents/domain/check-expression';
import type { Finding } from '#documents/domain/finding';
import { compileExpression } from '#expression/compile';
import { TRANSFORM_VARIABLES } from '#plugin/kind';

/** For a source that reads a log, and so has a history to start within. */
export const fromProperty = { enum: ['start', 'now'], description: 'Where a newly installed sync starts.' };

/** For a `key` that the engine evaluates, as the source's `keyExpression`. */
export function checkKeyExpression({ key }: { key?: string }): Finding[] {
  return key === undefined ? [] : checkExpression(['key'], () => compileExpression(key, TRANSFORM_VARIABLES));
}
