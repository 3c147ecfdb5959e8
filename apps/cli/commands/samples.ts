import type { SamplesAnswer } from '#client/answers';
import type { Client, SamplesRequest } from '#client/client';
import { objectIn } from '#client/json-parts';
import { type Json, stringifyJson } from '#expression/json';
import { chooseAutomation } from '../documents/choose.js';
import { loadDocuments, placingRefusal } from '../documents/load.js';
import { previewDocuments } from '../documents/preview-files.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { note, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';

export interface SamplesOptions {
  file?: string[];
  thread?: string;
  type?: string;
  limit: number;
  json: boolean;
}

export async function samples(name: string | undefined, options: SamplesOptions): Promise<void> {
  const answer = await during('Reading the source', () => read(connect(), name, options));
  if (options.json) printJson(answer);
  else if (answer.samples.length === 0) note('The source has no payloads yet.');
  else print(...answer.samples.map((sample) => inert(stringifyJson(sample))));
}

async function read(
  client: Client,
  name: string | undefined,
  { file, thread = '', type, limit }: SamplesOptions,
): Promise<SamplesAnswer> {
  if (file) {
    const choice = chooseAutomation(await loadDocuments(file, process.env), name);
    const source = sourceOf(choice.automation.value);
    if (!source) return samplesOf(await previewDocuments(client, choice, { limit }));
    // No document is sent, so no finding has a place in one.
    const { environment } = choice;
    return placingRefusal({ documents: [], environment }, '', client.samples({ ...source, limit }));
  }
  if (name !== undefined) {
    const document = await client.get('automations', name);
    const source = sourceOf(document);
    return source
      ? client.samples({ ...source, limit })
      : samplesOf(await client.preview({ document, limit }));
  }
  return client.samples({ source: 'thread', config: { thread, ...(type !== undefined && { type }) }, limit });
}

/** Null for a kind that derives its source from other keys. Only a preview can read that one. */
function sourceOf(document: Json): Omit<SamplesRequest, 'limit'> | null {
  const { port, config } = objectIn(objectIn(document).source);
  return typeof port === 'string' ? { source: port, config: objectIn(config) } : null;
}

function samplesOf(preview: { samples: Json[] }): SamplesAnswer {
  return { samples: preview.samples, output_schema: null };
}
