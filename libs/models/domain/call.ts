import type { Fault } from '#client/answers';
import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { isDeeper, type Json, stringifyJson } from '#expression/json';
import { DELIVERED, type Outcome, refused, type Trouble } from '#plugin/outcome';
import type { Action } from './compile-model.js';
import type { RecordWrite } from './record.js';

/** What a worker sends the sink host. */
export interface MethodRequest {
  action: Action;
  modelId: string;
  idempotencyKey: string;
  /** The run's or the automation's id. */
  origin: string;
  traceparent?: string;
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

export const outputTooLarge = (): Fault => ({
  code: 'output_too_large',
  message: `The output is larger than prepared_bytes_per_item (${describeBytes(LIMITS.preparedBytes)})`,
});

/** Why an output cannot be kept, if it cannot. Depth comes first, since a deep enough value cannot even be written out. */
export function outputFault(output: Json): Fault | null {
  if (isDeeper(output, LIMITS.jsonDepth))
    return {
      code: 'output_too_deep',
      message: `The output is nested deeper than ${LIMITS.jsonDepth} levels`,
    };
  return exceedsBytes(stringifyJson(output), LIMITS.preparedBytes) ? outputTooLarge() : null;
}

/** For a method that has done its work. */
export function answerWith(output: Json, fault = outputFault(output)): MethodAnswer {
  return fault
    ? { ...answerOf(refused(fault.code, fault.message)), tookEffect: true }
    : answerOf(DELIVERED, output);
}
