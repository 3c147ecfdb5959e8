import { randomUUID } from 'node:crypto';
import { notFound } from '#access/domain/level';
import type { Principal } from '#access/entities';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { CommandAnswer, ProblemBody } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { isName } from '#documents/domain/schema';
import { quote } from '#documents/domain/wording';
import { pause } from '#host/repeat';
import type { Catalog } from '#plugin/catalog';
import { Admission } from './admission.js';
import type { Automation } from './domain/automation.js';
import type { Instruction } from './domain/command.js';
import { automationByName } from './store/automations.js';
import { type CommandRecord, findRecord, fingerprintOf, reportOf, reserve } from './store/records.js';
import { appendCommand } from './store/stream.js';

export interface Sending {
  automation: string;
  instruction: Instruction;
  principal: Principal;
  requestId?: string;
  traceparent?: string;
  /** How long to wait for the outcome before answering `pending`. */
  waitMs?: number;
  /** Runs only for a request that has not been seen, so a repeat gets its outcome whatever has changed since. */
  vet?(): Promise<unknown>;
}

const POLL_MS = 100;

/** Puts commands into their streams, once for each `request_id`. */
export class CommandSender {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly catalog: Catalog,
  ) {}

  async send(sending: Sending): Promise<CommandAnswer> {
    const { automation, instruction, principal, requestId = randomUUID(), waitMs = 5000 } = sending;
    if (!isName(automation)) throw notFound('automations', automation);
    let record =
      sending.requestId === undefined
        ? undefined
        : await findRecord(this.database, automation, requestId, principal.name);
    // Whoever sent a request may always ask for its outcome again, even if it deleted the automation.
    const stored = record?.principal === principal.name ? undefined : await this.#admit(sending);
    if (!record) {
      await sending.vet?.();
      const command = {
        ...instruction,
        id: randomUUID(),
        automation,
        request_id: requestId,
        principal: principal.name,
        traceparent: sending.traceparent,
      };
      record = await reserve(this.database, command);
    }
    const isForeign = record.principal !== principal.name && (!stored || record.automation_id !== stored.id);
    if (isForeign || record.fingerprint !== fingerprintOf(instruction)) {
      throw new Problem(
        409,
        'request_conflict',
        `The request_id ${quote(requestId)} was used for another command or input.`,
      );
    }
    return answerOf(record.state === 'pending' ? await this.#await(record, waitMs) : record);
  }

  async #admit({ automation, instruction, principal }: Sending): Promise<Automation | undefined> {
    const stored = await automationByName(this.database, automation);
    await new Admission(this.database, this.catalog).command(principal.name, automation, instruction, stored);
    return stored;
  }

  /** A reserved command is never lost: if appending or asking fails here, a dispatcher recovers it. */
  async #await(pending: CommandRecord, waitMs: number): Promise<CommandRecord> {
    const { automation, request_id, principal } = pending;
    const until = performance.now() + waitMs;
    await appendCommand(this.bus, pending).catch(() => {});
    for (;;) {
      await this.bus
        .ask(subjects.commandApply, { automation }, Math.min(1000, until - performance.now()))
        .catch(() => {});
      const record = (await findRecord(this.database, automation, request_id, principal))!;
      if (record.state !== 'pending' || performance.now() >= until) return record;
      await pause(POLL_MS);
    }
  }
}

export function answerOf(record: CommandRecord): CommandAnswer {
  const { state, ...report } = reportOf(record);
  if (state === 'refused') throw Problem.from(report.outcome as unknown as ProblemBody);
  return { ...report, state };
}
