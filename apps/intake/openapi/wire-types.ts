/** The build turns each type that is exported here into a schema of the OpenAPI document. */
import type { Json } from '#expression/json';

export type * from '#client/answers';
export type * from '#client/run-answers';
export type * from '#client/watch-answers';
export type { DeleteAnswer } from '#client/index';

/** One change to a record. An upsert needs `data`, and a delete needs `key`. */
export interface Event {
  type?: string | null;
  data?: Json;
  /** Names the record: a string, a number, or an array of those. */
  key?: Json;
  /** An event whose id was seen within the thread's `dedupe_window` is stored once. */
  id?: string | number | null;
  op?: 'upsert' | 'delete';
  /** The W3C trace that it belongs to. */
  traceparent?: string;
}
