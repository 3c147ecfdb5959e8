/** `pawl/client`: the HTTP API, typed. */
export type * from './answers.js';
export type * from './run-answers.js';
export * from './client.js';
export { Problem } from './problem.js';
export { ExactNumber, type Json, type JsonObject, parseJson, stringifyJson } from '#expression/json';
