import type { Fault } from '#client/answers';
import { DELIVERED, isFinal, isInFlight, NOT_SENT, type Outcome, SKIPPED } from '#plugin/outcome';
import type { Operation } from '#plugin/sink';

/** One write of an item that goes to destination slots. */
export interface Part {
  slot: string;
  op: Operation;
  ref: string | null;
  /** While in flight. */
  ticket?: string;
}

/** How far an item has got through its slots, so that a later round goes on from there and repeats nothing. */
export interface Progress {
  /** Slots whose write was confirmed or skipped, and those whose write was refused for good, with the first cause. */
  done: string[];
  refused: string[];
  fault: Fault | null;
  /** Handed to the sink and not yet answered. */
  sent: Part[];
  /** How many parts come after those. */
  unsent: number;
}

export const NO_PROGRESS: Progress = { done: [], refused: [], fault: null, sent: [], unsent: 0 };

export interface PartsAnswer {
  /** For the item as a whole. */
  answer: Outcome;
  progress: Progress;
  /** What took effect, with the `ref` that it now has. */
  landed: Part[];
  hasAdvanced: boolean;
}

/** Takes in the answers to the parts that were sent. The item is dead once all are through and any was refused. */
export function answerParts(before: Progress, outcomes: readonly Outcome[]): PartsAnswer {
  const progress: Progress = { ...before, done: [...before.done], refused: [...before.refused], sent: [] };
  const landed: Part[] = [];
  before.sent.forEach((part, index) => {
    const outcome = outcomes[index]!;
    if (outcome.status === 'waiting' && outcome.reason === 'in_flight') {
      progress.sent.push({ ...part, ticket: outcome.ticket });
    } else if (!isFinal(outcome)) progress.unsent += 1;
    else if (outcome.status === 'failed') {
      progress.refused.push(part.slot);
      progress.fault ??= outcome.error;
    } else {
      progress.done.push(part.slot);
      if (outcome.status === 'delivered') landed.push({ ...part, ref: outcome.ref ?? part.ref });
      else if (part.op === 'delete') landed.push(part);
    }
  });
  const hasAdvanced = outcomes.some(isFinal);
  const open = outcomes.find(isInFlight) ?? outcomes.find((outcome) => !isFinal(outcome));
  const isSkipped = before.done.length === 0 && outcomes.every(({ status }) => status === 'skipped');
  const ended = progress.fault ? refusal(progress) : isSkipped ? SKIPPED : DELIVERED;
  return { answer: open ?? (progress.unsent > 0 ? NOT_SENT : ended), progress, landed, hasAdvanced };
}

function refusal({ done, refused, fault }: Progress): Outcome {
  const all = done.length + refused.length;
  const message =
    all > 1 ? `${refused.length} of ${all} elements were refused. ${fault!.message}` : fault!.message;
  return { status: 'failed', retry: false, error: { code: fault!.code, message } };
}

/** What a dead item keeps. Its replay sends every element again, unless the sink must not get one twice. */
export function keptWhenDead({ done }: Progress, isOnce: boolean): Progress | null {
  return isOnce ? { ...NO_PROGRESS, done } : null;
}
