import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { notFound } from '#access/domain/level';
import type { CommandAnswer, HistoryEntry, List } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import type { Documents } from '#documents/documents';
import type { JsonObject } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import { asTraceparent } from '#telemetry/traceparent';
import { answerOf, type CommandSender } from './command-sender.js';
import { actionOf, type Instruction, readInstruction } from './domain/command.js';
import { automationByName } from './store/automations.js';
import { listHistory } from './store/history.js';
import { findRecord } from './store/records.js';

export interface CommandBody {
  command: string;
  request_id?: string;
  input: JsonObject;
}

/** Commands as callers send and read them, the same over HTTP and NATS. */
export class Commands {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly sender: CommandSender,
    private readonly documents: Documents,
  ) {}

  async submit(
    principal: Principal,
    automation: string,
    body: CommandBody,
    traceparent?: string,
  ): Promise<CommandAnswer> {
    const { command, input, request_id: requestId } = body;
    const instruction = readInstruction(command, input, requestId);
    const vet = () => this.#vet(principal, automation, instruction);
    return this.sender.send({
      automation,
      instruction,
      principal,
      requestId,
      vet,
      traceparent: asTraceparent(traceparent),
    });
  }

  /** A command's own sender can read its outcome even once the automation is gone. */
  async outcome(principal: Principal, automation: string, requestId: string): Promise<CommandAnswer> {
    const record = await findRecord(this.database, automation, requestId, principal.name);
    if (record?.principal === principal.name) return answerOf(record);
    const { id } = await requireLevel(this.database, principal.name, 'read', {
      collection: 'automations',
      name: automation,
    });
    if (record?.automation_id !== id) throw notFound('commands', requestId);
    return answerOf(record);
  }

  async history(
    principal: Principal,
    name: string,
    after: string | undefined,
    limit: number,
  ): Promise<List<HistoryEntry>> {
    const { id } = await requireLevel(this.database, principal.name, 'read', {
      collection: 'automations',
      name,
    });
    return listHistory(this.database, id, after, limit);
  }

  async #vet(principal: Principal, name: string, instruction: Instruction): Promise<void> {
    if (instruction.command === 'action') {
      const stored = await automationByName(this.database, name);
      if (stored) actionOf(this.catalog.kind(stored.document.kind), instruction);
    } else if (instruction.command === 'install' || instruction.command === 'reconfigure') {
      if (instruction.input.name !== name || !this.catalog.kinds.has(instruction.input.kind)) {
        throw new Problem(
          400,
          'invalid_input',
          `The input must be the document of an automation named "${name}".`,
        );
      }
      await this.documents.check([instruction.input], principal);
    }
  }
}
