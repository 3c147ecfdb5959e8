import type { SinkClient } from '#delivery/sink-client';
import { DriveFault, isNotSent, NOT_SENT, type Outcome, type Trouble } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { Fenced, type Lease } from '#slots/lease';
import type { Drive } from '../drives/domain/drive.js';
import type { Pace } from '../drives/domain/page-size.js';
import { fenceOf } from '../drives/store/drives.js';
import { matchAnswers } from './domain/match-answers.js';
import { troubleOf } from './domain/trouble.js';
import type { Program } from './program.js';
import { observeWrite } from './round-metrics.js';

export interface Sender {
  sinks: SinkClient;
  program: Program;
  subject: string;
  lease: Lease;
}

/** A round's one request to the sink host. */
export interface Request {
  id: string;
  drive: Drive;
  deadline: number;
}

export interface Delivered {
  /** One for each input. */
  outcomes: Outcome[];
  trouble: Trouble | null;
  pace: Pace;
  /** Whether the sink host holds the answers until it is told to forget them. */
  isKept: boolean;
}

export const NOTHING_DELIVERED: Delivered = {
  outcomes: [],
  trouble: null,
  pace: { offered: 0, started: 0, elapsedMs: 0 },
  isKept: false,
};

/** Hands a round's writes to its kind's consumer, which may send once. It throws only `Fenced`. */
export async function deliver(sender: Sender, request: Request, inputs: WriteItem[]): Promise<Delivered> {
  const { kind, rules } = sender.program;
  let sent = NOTHING_DELIVERED;
  let hasWritten = false;
  const write = (items: readonly WriteItem[]) => {
    // Intents were recorded for exactly these inputs, and the write's id serves one request.
    if (hasWritten || (rules.isOnce && !haveSameKeys(items, inputs))) {
      const message =
        "The kind's round consumer wrote twice, or gave an at-most-once sink other than its inputs.";
      throw new DriveFault('blocked', 'invalid_write', message);
    }
    hasWritten = true;
    return send(sender, request, items).then((result) => (sent = result).outcomes);
  };
  sender.lease.assertHeld();
  try {
    const outcomes = matchAnswers(inputs, await kind.consume(inputs, { write }));
    return { ...sent, outcomes };
  } catch (error) {
    if (error instanceof Fenced) throw error;
    const trouble = troubleOf(error, 'consumer_failed', "The kind's round consumer failed");
    const { code, message } = trouble;
    const outcome: Outcome =
      rules.isOnce && hasWritten ? { status: 'uncertain', error: { code, message } } : NOT_SENT;
    return { ...sent, trouble, outcomes: inputs.map(() => outcome) };
  }
}

function haveSameKeys(items: readonly WriteItem[], inputs: readonly WriteItem[]): boolean {
  return (
    items.length === inputs.length && items.every((item, at) => item.deliveryKey === inputs[at]!.deliveryKey)
  );
}

async function send(
  { program, lease, sinks, subject }: Sender,
  { id, drive, deadline }: Request,
  items: readonly WriteItem[],
): Promise<Delivered> {
  lease.assertHeld();
  const startedAt = lease.now();
  const header = {
    id,
    origin: drive.automationId,
    principal: subject,
    automation_ref: { id: drive.automationId },
    fence: fenceOf(drive),
    sink: program.declaration.sink,
    fields: program.declaration.fields?.names ?? null,
    timeLeftMs: deadline - startedAt,
  };
  const written = await observeWrite(
    program.sink.port.name,
    items,
    { 'pawl.automation': program.document.name, 'pawl.drive': drive.name },
    (traced) => sinks.write(header, traced, program.rules.isOnce),
  );
  // Any other trouble says nothing of how fast the destination is.
  if (written.trouble && written.trouble.code !== 'destination_timeout')
    return { ...written, pace: NOTHING_DELIVERED.pace };
  const started = written.outcomes.reduce((count, outcome) => count + Number(!isNotSent(outcome)), 0);
  return { ...written, pace: { offered: items.length, started, elapsedMs: lease.now() - startedAt } };
}
