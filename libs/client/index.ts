/** `pawl/client`: the HTTP API, typed. */
export type * from './answers.js';
export type * from './run-answers.js';
export type * from './watch-answers.js';
export * from './client.js';
export { Problem } from './problem.js';
export {
  ExactNumber,
  isJsonObject,
  type Json,
  type JsonObject,
  memberOf,
  parseJson,
  stringifyJson,
} from '#expression/json';
