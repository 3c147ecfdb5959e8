import type { PreviewAnswer, SamplesAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import type { SealedConnection } from '#connections/sealed';
import type { SinkClient } from '#delivery/sink-client';
import type { Finding } from '#documents/domain/finding';
import { LIMITS } from '#documents/domain/limits';
import { messageOf } from '#documents/domain/wording';
import { type Json, parseJson, stringifyJson } from '#expression/json';
import type { Methods } from '#models/methods';
import type { Catalog } from '#plugin/catalog';
import { DriveFault, refused } from '#plugin/outcome';
import type { PortUse } from '#plugin/port';
import type { Pullable, SourceContext, SourceItem, SourcePort } from '#plugin/source';
import type { AutomationDocument } from '../kinds/domain/blueprint.js';
import type { Prepared } from '../rounds/domain/prepare.js';
import { compileProgram, type Program } from '../rounds/program.js';
import type { Sources } from '../sources/sources.js';
import { suggestMap } from './domain/suggest-map.js';
import { transformSamples } from './transform-samples.js';

export interface SourceJob {
  source: PortUse;
  principal: string;
  unsaved: SealedConnection[];
}

export interface SampleJob extends SourceJob {
  limit: number;
}

export interface PreviewJob extends Omit<SampleJob, 'source'> {
  document: AutomationDocument;
  /** Null to read `limit` of them from the source. */
  samples: Json[] | null;
  /** Whether `transform.call` may run. */
  call: boolean;
}

export type Previewed = Pick<PreviewAnswer, 'samples' | 'results' | 'suggested_map'>;

const PAGE = { limit: 1000, maxBytes: 1024 * 1024, waitMs: 0 };
/** A source whose first pages hold nothing for this reader is read on, but not for long. */
const SEARCH_MS = 2000;
const PULL_MS = 20_000;

/** The worker's side of samples and previews. It opens the source as a drive would, and commits nothing. */
export class Previewer {
  constructor(
    private readonly sources: Sources,
    private readonly catalog: Catalog,
    private readonly sinks: SinkClient,
    private readonly methods: Methods,
  ) {}

  check(job: SourceJob): Promise<Finding[]> {
    return this.#withSource(job, (port, context) => port.check!(job.source.config, context));
  }

  async samples(job: SampleJob): Promise<SamplesAnswer> {
    const items = await this.#read(job, LIMITS.rowBytes);
    const schema = await this.#withSource(job, async (port, context) =>
      port.outputSchema?.(job.source.config, context),
    );
    return { samples: items.map(({ payload }) => payload), output_schema: schema ?? null };
  }

  async preview(job: PreviewJob): Promise<Previewed> {
    const program = compileProgram(this.catalog, job.document);
    const { source, sink, fields } = program.declaration;
    const items =
      job.samples?.map((payload, index) => sampleItem(program, payload, index)) ??
      (await this.#read({ ...job, source: source! }, LIMITS.messageBytes));
    const { results, writes } = await transformSamples(program, items, (prepared) =>
      this.#call(job, program, prepared),
    );
    const request = {
      sink,
      fields: fields?.names ?? null,
      unsaved: job.unsaved,
      items: writes.map(({ write }) => write),
    };
    const rehearsal = await this.sinks.rehearse(request);
    writes.forEach(({ index, write }, at) => {
      const refusal = rehearsal.refusals[at];
      if (refusal && !results[index]!.error)
        results[index] = { error: { ...refusal, record: parseJson(write.body) } };
    });
    const payloads = items.map(({ payload }) => payload);
    return { samples: payloads, results, suggested_map: suggestMap(payloads, rehearsal.fields) };
  }

  /** As the caller, and without the method's writes. */
  async #call({ call, principal }: PreviewJob, program: Program, prepared: Prepared): Promise<Prepared> {
    if (!call)
      return {
        ...prepared,
        outcome: refused(
          'call_not_run',
          'transform.call reaches the outside, so a preview runs it only when asked to.',
        ),
      };
    const { model, method } = program.declaration.call!;
    const { outcome, output } = await this.methods.ask({
      principal,
      model,
      method,
      inputs: prepared.call!.inputs,
      origin: 'preview',
      timeoutMs: PULL_MS,
    });
    if (outcome.status === 'delivered') return prepared.call!.finish(output);
    return {
      ...prepared,
      outcome: 'error' in outcome ? outcome : refused('sink_unavailable', 'No sink service took the call.'),
    };
  }

  #read(job: SampleJob, maxBytes: number): Promise<SourceItem[]> {
    const { config } = job.source;
    return this.#withSource(job, async (port, context) => {
      const cursor = (await port.start?.(config, context, 'start')) ?? null;
      const source = port.open(config, context);
      return firstItems(source, cursor, job.limit, maxBytes).finally(() => source.close());
    });
  }

  async #withSource<T>(
    job: SourceJob,
    work: (port: SourcePort, context: SourceContext) => Promise<T>,
  ): Promise<T> {
    const port = this.catalog.source(job.source.port);
    try {
      return await this.sources.use({ ...job.source, port }, { ...job, reader: null }, (context) =>
        work(port, context),
      );
    } catch (error) {
      const code = error instanceof DriveFault ? error.code : 'source_down';
      throw new Problem(502, code, `The source could not be read: ${messageOf(error)}`);
    }
  }
}

async function firstItems(
  source: Pullable,
  cursor: Json,
  limit: number,
  maxBytes: number,
): Promise<SourceItem[]> {
  const until = performance.now() + SEARCH_MS;
  const items: SourceItem[] = [];
  let bytes = 0;
  for (let more = true; more && performance.now() < until;) {
    const page = await source.pull({ ...PAGE, cursor, signal: AbortSignal.timeout(PULL_MS) });
    for (const each of page.items) {
      const item = each.load();
      if (!item || item.op === 'delete' || item.fault) continue;
      bytes += Buffer.byteLength(stringifyJson(item.payload));
      // The first is taken whatever its size, so that a source with items never looks empty.
      if ((items.length > 0 && bytes > maxBytes) || items.push(item) === limit) return items;
    }
    ({ cursor, more } = page);
  }
  return items;
}

function sampleItem({ source }: Program, payload: Json, index: number): SourceItem {
  const type = source.traits.itemType ?? null;
  return {
    change: `sample-${index + 1}`,
    id: null,
    key: null,
    op: 'upsert',
    type,
    occurredAt: new Date().toISOString(),
    payload,
  };
}
