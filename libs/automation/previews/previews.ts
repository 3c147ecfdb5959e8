import type { Principal } from '#access/entities';
import { requireLevel } from '#access/rights';
import { askWorker } from '#bus/ask-worker';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { PreviewAnswer, SamplesAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { checkUses } from '#documents/check-uses';
import type { Documents } from '#documents/documents';
import { describeFinding } from '#documents/domain/finding';
import { INSTANT_ADVICE, parseInstant } from '#documents/domain/instant';
import { located, refusal } from '#documents/domain/refusal';
import { findResource } from '#documents/store/resources';
import type { Json, JsonObject } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import type { PortUse } from '#plugin/port';
import type { AutomationDocuments } from '../commands/automation-documents.js';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { checkPort } from '../kinds/domain/check-automation.js';
import { nextFirings } from '../timers/domain/cadence.js';
import type { Previewed, PreviewJob, SampleJob } from './previewer.js';

export interface PreviewAsk {
  document: JsonObject;
  samples?: Json[];
  limit: number;
  /** Documents that it names and that need not be stored yet. */
  with: Json[];
  /** An instant; now by default. */
  after?: string;
  call: boolean;
}

/** Intake's side of samples and previews. They run with the caller's rights, on a worker. */
export class Previews {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly catalog: Catalog,
    private readonly documents: Documents,
    private readonly automations: AutomationDocuments,
  ) {}

  async samples(principal: Principal, source: PortUse, limit: number): Promise<SamplesAnswer> {
    const [finding] = checkPort('source', source, this.catalog.sources, ['config']);
    if (finding) throw new Problem(400, 'invalid_input', describeFinding(finding));
    for (const reference of this.catalog.source(source.port).describe(source.config).references) {
      await requireLevel(this.database, principal.name, 'read', reference);
    }
    return askWorker(this.bus, subjects.workerSamples, {
      source,
      limit,
      principal: principal.name,
      unsaved: [],
    } satisfies SampleJob);
  }

  async preview(principal: Principal, ask: PreviewAsk): Promise<PreviewAnswer> {
    const document = ask.document as AutomationDocument;
    if (!this.catalog.kinds.has(document.kind)) {
      throw new Problem(
        400,
        'invalid_input',
        `Only an automation can be previewed: ${[...this.catalog.kinds.keys()].join(', ')}.`,
      );
    }
    const after = ask.after === undefined ? Date.now() : parseInstant(ask.after);
    if (Number.isNaN(after)) throw new Problem(400, 'invalid_request', `after must be an ${INSTANT_ADVICE}`);
    // A map that lacks the key is still being written, which is what a preview is for.
    const { batch, findings } = this.documents.inspect([document, ...ask.with], principal);
    const errors = findings.filter(({ code }) => code !== 'key_unmapped');
    if (errors.length > 0) throw refusal(errors, [document, ...ask.with]);
    const blueprint = blueprintOf(this.catalog, document);
    const denied = await checkUses(this.database, principal.name, blueprint.references, batch);
    if (denied.length > 0) throw refusal(located(denied), [document]);

    const firings = nextFirings(blueprint.declaration.schedules ?? [], after, 5);
    const job: PreviewJob = {
      document,
      samples: ask.samples ?? (await this.#standIns(blueprint, firings.slice(0, ask.limit))),
      limit: ask.limit,
      call: ask.call,
      principal: principal.name,
      unsaved: this.automations.unsaved(blueprint, batch),
    };
    const [misfits, previewed] = await Promise.all([
      this.automations.checkDestination(blueprint, batch),
      askWorker<Previewed>(this.bus, subjects.workerPreview, job),
    ]);
    return { ...previewed, firings, warnings: [...findings, ...located(misfits)] };
  }

  /** The samples where there is no source to read; null where there is one. */
  async #standIns(
    { declaration, source }: Blueprint,
    firings: PreviewAnswer['firings'],
  ): Promise<Json[] | null> {
    if (!declaration.source) {
      const payloadOf = (schedule: string) =>
        declaration.schedules!.find(({ name }) => name === schedule)!.payload;
      return firings.map((firing) => ({ ...firing, ...payloadOf(firing.schedule) }));
    }
    // A connection travels with the job. Anything else that is not stored yet holds nothing.
    for (const { collection, name } of source.traits.references)
      if (collection !== 'connections' && !(await findResource(this.database, collection, name))) return [];
    return null;
  }
}
