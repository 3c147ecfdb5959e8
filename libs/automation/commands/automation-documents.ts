import { randomUUID } from 'node:crypto';
import type { Principal } from '#access/entities';
import { askWorker } from '#bus/ask-worker';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { CommandAnswer, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import { sealConnection, type SealedConnection } from '#connections/sealed';
import type { Vault } from '#connections/secrets';
import type { Database } from '#database/database';
import type { SinkClient } from '#delivery/sink-client';
import type { Batch, Difference, ApplyResult, DocumentType } from '#documents/document-type';
import { changesBetween } from '#documents/domain/changes';
import { type Finding, within } from '#documents/domain/finding';
import type { JsonObject } from '#expression/json';
import { checkMethods } from '#models/model-documents';
import type { Catalog } from '#plugin/catalog';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { checkAutomation } from '../kinds/domain/check-automation.js';
import type { SourceJob } from '../previews/previewer.js';
import { Admission } from './admission.js';
import type { CommandSender } from './command-sender.js';
import type { Automation } from './domain/automation.js';
import { documentInForce } from './domain/decide.js';
import { automationByName, automationsByName } from './store/automations.js';
import { hasPending } from './store/records.js';

const APPLY_WAIT_MS = 30_000;

export interface AutomationServices {
  database: Database;
  bus: Bus;
  catalog: Catalog;
  commands: CommandSender;
  sinks: SinkClient;
  vault: Vault;
}

/** Automations as documents: writing one is sending it a command. */
export class AutomationDocuments implements DocumentType {
  readonly collection = 'automations';
  readonly kinds: string[];

  constructor(private readonly services: AutomationServices) {
    this.kinds = [...services.catalog.kinds.keys()];
  }

  validate(document: JsonObject): Finding[] {
    return checkAutomation(this.services.catalog, document);
  }

  async check(document: AutomationDocument, batch: Batch, principal: Principal): Promise<Finding[]> {
    const { database, catalog } = this.services;
    const blueprint = blueprintOf(catalog, document);
    const stored = await automationByName(database, document.name);
    const findings = await new Admission(database, catalog).document(principal.name, document, stored, batch);
    const isSound = blueprint.references.every(
      ({ collection, name }) => batch.find(collection, name)?.isValid !== false,
    );
    // Only a caller who may use the connection gets to make a service connect to it.
    if (findings.length > 0 || !isSound) return findings;
    const { call } = blueprint.declaration;
    const methods = call ? [{ ...call, path: [...call.path, 'method'], repeats: true }] : [];
    const misfits = await Promise.all([
      checkMethods(database, catalog, methods, batch),
      this.#checkSource(blueprint, batch, principal),
      this.checkDestination(blueprint, batch),
    ]);
    return [...misfits.flat(), ...checkReceipts(blueprint, stored)];
  }

  async #checkSource(blueprint: Blueprint, batch: Batch, { name: principal }: Principal): Promise<Finding[]> {
    const { source, declaration } = blueprint;
    if (!source.port.check) return [];
    const job: SourceJob = {
      source: declaration.source!,
      principal,
      unsaved: this.unsaved(blueprint, batch),
    };
    const findings = await askWorker<Finding[]>(this.services.bus, subjects.workerCheck, job).catch(
      (error: unknown) => {
        if (!(error instanceof Problem) || error.code !== 'worker_unavailable') throw error;
        return [
          {
            path: [],
            code: error.code,
            message: 'could not be checked, because no worker answered',
            warning: true as const,
          },
        ];
      },
    );
    return within(source.place, findings);
  }

  async checkDestination(blueprint: Blueprint, batch: Batch): Promise<Finding[]> {
    const { sink, declaration } = blueprint;
    if (!sink.port.check) return [];
    const request = {
      sink: declaration.sink,
      fields: declaration.fields?.names ?? null,
      unsaved: this.unsaved(blueprint, batch),
    };
    return (await this.services.sinks.check(request)).map(({ field, path, ...finding }) => ({
      ...finding,
      path: field === undefined ? [...sink.place, ...path] : [...declaration.fields!.path, field],
    }));
  }

  /** Its connections that are declared in the batch, sealed for their way to another service. */
  unsaved({ references }: Blueprint, batch: Batch): SealedConnection[] {
    return references.flatMap(({ collection, name }) => {
      const document = collection === 'connections' ? batch.find(collection, name)?.document : undefined;
      return document
        ? [{ id: randomUUID(), name, sealed: sealConnection(this.services.vault, document) }]
        : [];
    });
  }

  async diff(document: AutomationDocument): Promise<Difference> {
    const stored = await automationByName(this.services.database, document.name);
    if (!stored) return { result: 'created' };
    const changes = changesBetween(documentInForce(stored, document), document);
    return changes.length === 0 ? { result: 'unchanged' } : { result: 'changed', changes };
  }

  async write(
    document: AutomationDocument,
    expected: ApplyResult,
    principal: Principal,
  ): Promise<ApplyResult> {
    // A pending command may yet change the automation, so then even the same document must take its place in line.
    if (expected === 'unchanged' && !(await hasPending(this.services.database, document.name)))
      return expected;
    const instruction = {
      command: expected === 'created' ? 'install' : 'reconfigure',
      input: document,
    } as const;
    try {
      const answer = await this.services.commands.send({
        automation: document.name,
        instruction,
        principal,
        waitMs: APPLY_WAIT_MS,
      });
      if (answer.state === 'applied') return answer.outcome!.result as ApplyResult;
    } catch (error) {
      if (!(error instanceof Problem) || (error.code !== 'already_exists' && error.code !== 'not_found'))
        throw error;
      // Another apply or a delete came in between, if the automation's existence is no longer as expected.
      const { result } = await this.diff(document);
      if ((result === 'created') === (expected === 'created')) throw error;
      return this.write(document, result, principal);
    }
    const detail = `"${document.name}" is accepted but not yet in force, because no dispatcher has applied it. Applying again is safe.`;
    throw new Problem(503, 'command_pending', detail);
  }

  async read(names: string[]): Promise<StoredDocument[]> {
    return (await automationsByName(this.services.database, names)).map(({ document }) => document);
  }

  delete(automation: string, principal: Principal, requestId?: string): Promise<CommandAnswer> {
    return this.services.commands.send({
      automation,
      instruction: { command: 'delete', input: {} },
      principal,
      requestId,
    });
  }
}

function checkReceipts(
  { document, keepsReceipts, reconcile }: Blueprint,
  stored: Automation | undefined,
): Finding[] {
  if (!stored || !keepsReceipts || stored.wiring.keepsReceipts) return [];
  const message = `records that were delivered until now have no receipts, and so will not be deleted. Run: pawl resync ${document.name}`;
  return [
    { path: [reconcile ? 'reconcile' : 'transform'], code: 'receipts_missing', message, warning: true },
  ];
}
