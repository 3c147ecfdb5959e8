import { randomUUID } from 'node:crypto';
import type { Principal } from '#access/entities';
import type { Catalog } from '#plugin/catalog';
import type { CommandAnswer, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import { sealConnection } from '#connections/sealed';
import type { Vault } from '#connections/secrets';
import type { Database } from '#database/database';
import type { SinkClient } from '#delivery/sink-client';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
import { quote, suggest } from '#documents/domain/wording';
import { documentOf, findResource, listResources, notFound } from '#documents/store/resources';
import type { JsonObject } from '#expression/json';
import type { Reference } from '#plugin/port';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { checkAutomation } from '../kinds/domain/check-automation.js';
import type { CommandSender } from './command-sender.js';
import type { Automation } from './domain/automation.js';
import { isUnchanged, objection, wiringOf } from './domain/decide.js';
import { automationByName, listAutomations } from './store/automations.js';

const APPLY_WAIT_MS = 30_000;

export interface AutomationServices {
  database: Database;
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

  async check(document: AutomationDocument, batch: Batch): Promise<Finding[]> {
    const blueprint = blueprintOf(this.services.catalog, document);
    const stored = await automationByName(this.services.database, document.name);
    const checks = await Promise.all(
      blueprint.references.map((reference) => this.#checkReference(reference, batch)),
    );
    const findings = [...checks, stored && objection(stored, document, wiringOf(blueprint))].filter(
      (each) => each !== undefined,
    );
    const named = blueprint.references.map(({ collection, name }) => batch.find(collection, name));
    const canReachSink =
      findings.every(({ path }) => path[0] !== 'sink') && named.every((each) => each?.isValid !== false);
    return canReachSink ? [...findings, ...(await this.#checkDestination(blueprint, batch))] : findings;
  }

  async diff(document: AutomationDocument): Promise<ApplyResult> {
    const stored = await automationByName(this.services.database, document.name);
    return !stored ? 'created' : isUnchanged(stored, document) ? 'unchanged' : 'changed';
  }

  async write(
    document: AutomationDocument,
    expected: ApplyResult,
    principal: Principal,
  ): Promise<ApplyResult> {
    if (expected === 'unchanged') return expected;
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
      const lostRace =
        error instanceof Problem && (error.code === 'already_exists' || error.code === 'not_found');
      if (!lostRace) throw error;
      return this.write(document, await this.diff(document), principal);
    }
    const detail = `"${document.name}" is accepted but not yet in force, because no dispatcher has applied it. Applying again is safe.`;
    throw new Problem(503, 'command_pending', detail);
  }

  async get(name: string): Promise<StoredDocument | undefined> {
    return (await automationByName(this.services.database, name))?.document;
  }

  async list(after: string, limit: number): Promise<StoredDocument[]> {
    return (await listAutomations(this.services.database, after, limit)).map(({ document }) => document);
  }

  delete(automation: string, principal: Principal, requestId?: string): Promise<CommandAnswer> {
    const instruction = { command: 'delete', input: {} } as const;
    return this.services.commands.send({
      automation,
      instruction,
      principal,
      requestId,
      vet: () => this.require(automation),
    });
  }

  async require(name: string): Promise<Automation> {
    const automation = await automationByName(this.services.database, name);
    if (!automation) throw notFound(this.collection, name);
    return automation;
  }

  async #checkReference(
    { collection, name, type, path }: Reference,
    batch: Batch,
  ): Promise<Finding | undefined> {
    const { database } = this.services;
    const stored = batch.find(collection, name) ? undefined : await findResource(database, collection, name);
    const document = stored ? documentOf(stored) : batch.find(collection, name)?.document;
    if (!document) {
      const known = (await listResources(database.entities, collection, '', 1000)).map((each) => each.name);
      const advice = known.length > 0 ? `, or name another: ${suggest(name, known)}` : '';
      return {
        path,
        code: 'reference_missing',
        message: `there is no ${collection.slice(0, -1)} ${quote(name)}; declare it${advice}`,
      };
    }
    if (type === undefined || document.type === type) return undefined;
    return {
      path,
      code: 'wrong_type',
      message: `must name a connection of type ${type}, and ${quote(name)} is not one`,
    };
  }

  async #checkDestination({ sink, declaration }: Blueprint, batch: Batch): Promise<Finding[]> {
    if (!sink.port.check) return [];
    const { sinks, vault } = this.services;
    const unsaved = sink.traits.references.flatMap(({ collection, name }) => {
      const document = collection === 'connections' ? batch.find(collection, name)?.document : undefined;
      return document ? [{ id: randomUUID(), name, sealed: sealConnection(vault, document) }] : [];
    });
    const findings = await sinks.check({
      sink: declaration.sink,
      fields: declaration.fields?.names ?? null,
      unsaved,
    });
    return findings.map(({ field, path, ...finding }) => ({
      ...finding,
      path: field === undefined ? ['sink', 'config', ...path] : [...declaration.fields!.path, field],
    }));
  }
}
