import { LineCounter } from 'yaml';
import { type ReadDocument, readYaml } from '#client/yaml/read';
import type { Finding } from '../failure.js';
import type { Environment } from './environment.js';
import type { Source } from './sources.js';

/** A document, with what it takes to find a path's place in its file. */
export interface ParsedDocument extends ReadDocument {
  source: Source;
  lines: LineCounter;
}

/** The documents of a file, with `${env:NAME}` filled in. */
export function parseSource(
  source: Source,
  environment: Pick<Environment, 'fill'>,
): { documents: ParsedDocument[]; errors: Finding[] } {
  const lines = new LineCounter();
  const { documents, slips } = readYaml(source.text, (text, refuse) => environment.fill(text, refuse), lines);
  const errors = slips.map(({ offset, code, message }) => {
    const { line, col: column } = lines.linePos(offset);
    return { file: source.file, line, column, code, message };
  });
  return { documents: documents.map((document) => ({ ...document, source, lines })), errors };
}
