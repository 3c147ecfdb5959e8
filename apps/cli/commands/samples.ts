import type { SamplesAnswer } from '#client/answers';
import type { Client, SamplesRequest } from '#client/client';
import { type Json, stringifyJson } from '#expression/json';
import { chooseAutomation } from '../documents/choose.js';
import { loadDocuments, placingRefusal } from '../documents/load.js';
import { Failure } from '../failure.js';
import { objectIn } from '../json-parts.js';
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
    const { documents, environment } = await loadDocuments(file, process.env);
    const request = client.samples({
      ...sourceOf(chooseAutomation(documents, name).automation.value),
      limit,
    });
    // No document is sent, so no finding has a place in one.
    return placingRefusal({ documents: [], environment }, '', request);
  }
  if (name !== undefined)
    return client.samples({ ...sourceOf(await client.get('automations', name)), limit });
  return client.samples({ source: 'thread', config: { thread, ...(type !== undefined && { type }) }, limit });
}

function sourceOf(document: Json): Omit<SamplesRequest, 'limit'> {
  const { port, config } = objectIn(objectIn(document).source);
  if (typeof port === 'string') return { source: port, config: objectIn(config) };
  throw new Failure('no_source', 'The document has no `source.port` to read.', {
    hint: '`pawl preview -f <file> --json` has the samples of any kind of automation.',
  });
}
