import type { ApplyAnswer, DocumentFinding } from '#client/answers';
import type { Client } from '#client/client';
import { Problem } from '#client/problem';
import { Failure, type Finding } from '../failure.js';
import { counted } from '../terminal/format.js';
import { Environment } from './environment.js';
import { locate } from './locate.js';
import { type ParsedDocument, parseSource } from './parse.js';
import { readSources } from './sources.js';

export interface LoadedDocuments {
  documents: ParsedDocument[];
  environment: Environment;
}

export async function loadDocuments(paths: string[], variables: NodeJS.ProcessEnv): Promise<LoadedDocuments> {
  const environment = new Environment(variables);
  const parsed = (await readSources(paths)).map((source) => parseSource(source, environment));
  const errors = parsed.flatMap((source) => source.errors);
  if (errors.length > 0) throw refusal(errors);
  const documents = parsed.flatMap((source) => source.documents);
  if (documents.length > 0) return { documents, environment };
  throw new Failure('no_documents', `Found no documents in ${paths.join(', ')}.`, {
    hint: 'In a folder, only .yaml, .yml and .json files are read.',
  });
}

/** Applies them in one call. The server's findings come back with their places in the files. */
export async function applyDocuments(
  client: Client,
  { documents, environment }: LoadedDocuments,
  dryRun = false,
): Promise<{ items: ApplyAnswer['items']; warnings: Finding[] }> {
  const placed = (findings: DocumentFinding[]) =>
    findings.flatMap((finding) => {
      const document = documents[finding.document];
      return document ? locate(document, { ...finding, message: environment.conceal(finding.message) }) : [];
    });
  try {
    const { items, warnings } = await client.apply(
      documents.map(({ value }) => value),
      { dryRun },
    );
    return { items, warnings: placed(warnings) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const errors = placed(error.extras.errors ?? []);
    if (errors.length > 0) throw refusal(errors);
    if (error.code === 'no_answer')
      throw new Failure(error.code, error.message, { hint: 'It is safe to apply again.' });
    throw new Problem(error.status, error.code, environment.conceal(error.message));
  }
}

function refusal(errors: Finding[]): Failure {
  return new Failure('invalid_document', `Found ${counted(errors.length, 'problem')}. Nothing was applied.`, {
    errors,
  });
}
