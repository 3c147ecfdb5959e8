import { setImmediate } from 'node:timers/promises';
import type { PreviewAnswer, PreviewResult, SamplesAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import type { SealedConnection } from '#connections/sealed';
import type { SinkClient } from '#delivery/sink-client';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { messageOf } from '#documents/domain/wording';
import { type Json, parseJson, stringifyJson } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import { DriveFault } from '#plugin/outcome';
import type { PortUse } from '#plugin/port';
import type { WriteItem } from '#plugin/sink';
import type { SourceItem } from '#plugin/source';
import type { Threads } from '#threads/threads';
import type { AutomationDocument } from '../kinds/domain/blueprint.js';
import { compileProgram, type Program } from '../rounds/program.js';
import { suggestMap } from './domain/suggest-map.js';

export interface SampleJob {
  source: PortUse;
  limit: number;
}

export interface PreviewJob {
  document: AutomationDocument;
  /** Null to read `limit` of them from the source. */
  samples: Json[] | null;
  limit: number;
  unsaved: SealedConnection[];
}

export type Previewed = Pick<PreviewAnswer, 'samples' | 'results' | 'suggested_map'>;

const PAGE = { limit: 1000, maxBytes: 1024 * 1024, waitMs: 0 };
/** A source whose first pages hold nothing for this reader is read on, but not for long. */
const SEARCH_MS = 2000;
const PULL_MS = 20_000;

/** The worker's side of samples and previews. It opens the source as a drive would, and commits nothing. */
export class Previewer {
  constructor(
    private readonly threads: Threads,
    private readonly catalog: Catalog,
    private readonly sinks: SinkClient,
  ) {}

  async samples({ source, limit }: SampleJob): Promise<SamplesAnswer> {
    const items = await this.#read(source, limit, LIMITS.rowBytes);
    const output_schema =
      (await this.catalog.source(source.port).outputSchema?.(source.config, this.threads.context)) ?? null;
    return { samples: items.map(({ payload }) => payload), output_schema };
  }

  async preview({ document, samples, limit, unsaved }: PreviewJob): Promise<Previewed> {
    const program = compileProgram(this.catalog, document);
    const { source, sink, fields } = program.declaration;
    const items =
      samples?.map((payload, index) => sampleItem(program, payload, index)) ??
      (await this.#read(source, limit, LIMITS.messageBytes));
    const { results, writes } = await transform(program, items);
    const rehearsal = await this.sinks.rehearse({
      sink,
      fields: fields?.names ?? null,
      unsaved,
      items: [...writes.values()],
    });
    [...writes.keys()].forEach((index, at) => {
      const refusal = rehearsal.refusals[at];
      if (refusal) results[index] = { error: { ...refusal, record: results[index]!.output } };
    });
    const payloads = items.map(({ payload }) => payload);
    return { samples: payloads, results, suggested_map: suggestMap(payloads, rehearsal.fields) };
  }

  async #read({ port: name, config }: PortUse, limit: number, maxBytes: number): Promise<SourceItem[]> {
    const port = this.catalog.source(name);
    const source = port.open(config, this.threads.context);
    const until = performance.now() + SEARCH_MS;
    const items: SourceItem[] = [];
    let bytes = 0;
    try {
      let cursor = (await port.start?.(config, this.threads.context, 'start')) ?? null;
      for (let more = true; more && performance.now() < until;) {
        const page = await source.pull({ ...PAGE, cursor, signal: AbortSignal.timeout(PULL_MS) });
        for (const each of page.items) {
          const item = each.load();
          if (!item || item.op === 'delete' || item.fault) continue;
          const size = Buffer.byteLength(stringifyJson(item.payload));
          if (items.length > 0 && (bytes += size) > maxBytes) return items;
          // The first is taken whatever its size, so that a source with items never looks empty.
          bytes ||= size;
          if (items.push(item) === limit) return items;
        }
        ({ cursor, more } = page);
      }
      return items;
    } catch (error) {
      throw new Problem(
        502,
        error instanceof DriveFault ? error.code : 'source_down',
        `The source could not be read: ${messageOf(error)}`,
      );
    } finally {
      await source.close();
    }
  }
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

/** A result for each item, and by index the writes that the destination would get. */
async function transform(program: Program, items: SourceItem[]) {
  const results: PreviewResult[] = [];
  const writes = new Map<number, WriteItem>();
  let bytes = 0;
  for (const item of items) {
    await setImmediate();
    const { outcome, key, op, body, fields, source, destination } = program.prepare({
      change: item.change,
      load: () => item,
    })!;
    bytes += Buffer.byteLength(body);
    if (outcome) results.push('error' in outcome ? { error: outcome.error } : { skipped: true });
    else if (bytes > LIMITS.messageBytes / 2) {
      const message = `The outputs pass a preview's limit of ${describeBytes(LIMITS.messageBytes / 2)}. Give fewer samples.`;
      results.push({ error: { code: 'preview_too_large', message } });
    } else {
      writes.set(results.length, {
        deliveryKey: item.change,
        key,
        op,
        body,
        fields,
        source,
        ref: destination,
      });
      results.push({ output: parseJson(body) });
    }
  }
  return { results, writes };
}
