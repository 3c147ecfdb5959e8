import { describeBytes, LIMITS } from '#documents/domain/limits';
import type { Json } from '#expression/json';
import { type Outcome, refused, type Trouble } from '#plugin/outcome';
import type { Action } from './compile-model.js';
import type { RecordWrite } from './record.js';

/** What a worker sends the sink host. */
export interface MethodRequest {
  action: Action;
  modelId: string;
  idempotencyKey: string;
  /** The run's or the automation's id. */
  origin: string;
  timeoutMs: number;
  /** The host starts nothing unless this claim of a slot is still the latest. */
  fence: { id: string; epoch: number } | null;
  /** Whose the method's own writes are. Null to hand them back, for the caller to commit or drop. */
  author: { run: string | null; step: string | null } | null;
}

export interface MethodAnswer {
  outcome: Outcome;
  output: Json;
  /** Not yet committed. */
  writes: RecordWrite[];
  /** The method took effect, whatever the outcome says. */
  tookEffect?: true;
  /** The cause is the connection, not the call. */
  trouble?: Trouble;
}

export function answerOf(outcome: Outcome, output: Json = null): MethodAnswer {
  return { outcome, output, writes: [] };
}

export function outputTooLarge(): MethodAnswer {
  const message = `The output is larger than prepared_bytes_per_item (${describeBytes(LIMITS.preparedBytes)})`;
  return { ...answerOf(refused('output_too_large', message)), tookEffect: true };
}
