/** `pawl/plugin`: the contracts that ports and kinds implement, and the helpers that the built-in ones use. */
export type * from './kind.js';
export type * from './model.js';
export type * from './outcome.js';
export type * from './plugin.js';
export type * from './port.js';
export type * from './schedule.js';
export type * from './sink.js';
export type * from './source.js';
export type { Fault } from '#client/answers';
export type { Finding, Path } from '#documents/domain/finding';
export type { Schema } from '#documents/domain/schema';
export type { Json, JsonObject } from '#expression/json';

export { TRANSFORM_VARIABLES } from './kind.js';
export { DELIVERED, DriveFault, isFinal, NOT_SENT, refused, SKIPPED } from './outcome.js';
export { keyText } from './key.js';
export { definePlugin } from './plugin.js';
export { SINK_VARIABLES } from './sink.js';
export { checkExpression } from '#documents/domain/check-expression';
export { durationSchema, parseDuration } from '#documents/domain/duration';
export { closedObject, nameSchema } from '#documents/domain/schema';
export {
  compileCondition,
  compileExpression,
  compileMap,
  compileTemplate,
  ExpressionError,
} from '#expression/compile';
export { ExactNumber, isJsonObject, parseJson, stringifyJson } from '#expression/json';
