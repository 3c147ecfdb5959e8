import type { PreviewAnswer, PreviewResult } from '#client/answers';
import type { Client, PreviewRequest } from '#client/client';
import type { Finding } from '../failure.js';
import type { Choice } from './choose.js';
import { placed, placingRefusal } from './load.js';

/** The server's findings come back with their places in the files, and no error repeats a variable's value. */
export async function previewDocuments(
  client: Client,
  { automation, resources, environment }: Choice,
  input: Omit<PreviewRequest, 'document' | 'with'>,
): Promise<Omit<PreviewAnswer, 'warnings'> & { warnings: Finding[] }> {
  const sent = { documents: [automation, ...resources], environment };
  const request = { document: automation.value, with: resources.map(({ value }) => value), ...input };
  const answer = await placingRefusal(sent, '', client.preview(request));
  const concealed = ({ error, ...result }: PreviewResult): PreviewResult =>
    error ? { error: { ...error, message: environment.conceal(error.message) } } : result;
  return { ...answer, results: answer.results.map(concealed), warnings: placed(sent, answer.warnings) };
}
