import type { DocumentFinding } from '#client/answers';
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

/** `consequence` ends the message of a refusal. */
export async function loadDocuments(
  paths: string[],
  variables: NodeJS.ProcessEnv,
  consequence = '',
): Promise<LoadedDocuments> {
  const environment = new Environment(variables);
  const parsed = (await readSources(paths)).map((source) => parseSource(source, environment));
  const errors = parsed.flatMap((source) => source.errors);
  if (errors.length > 0) throw refusal('invalid_document', errors, consequence);
  const documents = parsed.flatMap((source) => source.documents);
  if (documents.length > 0) return { documents, environment };
  throw new Failure('no_documents', `Found no documents in ${paths.join(', ')}.`, {
    hint: 'In a folder, only .yaml, .yml and .json files are read.',
  });
}

/** Gives the server's findings their places. The documents are in the order in which they were sent. */
export function placed({ documents, environment }: LoadedDocuments, findings: DocumentFinding[]): Finding[] {
  return findings.flatMap((finding) => {
    const document = documents[finding.document];
    return document ? locate(document, { ...finding, message: environment.conceal(finding.message) }) : [];
  });
}

/** Awaits a request that carries the documents. A refusal keeps its code, and repeats no variable's value. */
export async function placingRefusal<Answer>(
  loaded: LoadedDocuments,
  consequence: string,
  request: Promise<Answer>,
): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const errors = placed(loaded, error.extras.errors ?? []);
    if (errors.length > 0) throw refusal(error.code, errors, consequence);
    throw new Problem(error.status, error.code, loaded.environment.conceal(error.message));
  }
}

function refusal(code: string, errors: Finding[], consequence: string): Failure {
  return new Failure(code, `Found ${counted(errors.length, 'problem')}. ${consequence}`.trim(), { errors });
}
