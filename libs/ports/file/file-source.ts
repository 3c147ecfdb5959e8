import type { Directory, DirectoryClient } from '#connections/directory-client';
import { checkExpression } from '#documents/domain/check-expression';
import type { Finding } from '#documents/domain/finding';
import { closedObject, nameSchema } from '#documents/domain/schema';
import type { SourcePort } from '#plugin/source';
import { findingsOf } from '../findings.js';
import { usesConnection } from '../references.js';
import { compileKey, keyColumns } from './domain/items.js';
import { pathFault } from './domain/paths.js';
import { Unreadable } from './domain/text.js';
import { FileReader, type ReadConfig } from './file-reader.js';
import { listFiles } from './listing.js';
import { OpenFile } from './open-file.js';

type FileSourceConfig = ReadConfig & { connection: string };

const CSV_ONLY = ['delimiter', 'columns', 'decimal', 'dates'] as const;
const ENCODINGS = ['utf-8', 'iso-8859-1', 'iso-8859-2', 'iso-8859-15', 'macintosh'].concat(
  Array.from({ length: 9 }, (_, n) => `windows-125${n}`),
);
const names = { items: { type: 'string', minLength: 1 }, minItems: 1, uniqueItems: true };

export const fileSource: SourcePort<FileSourceConfig> = {
  name: 'file',
  description: 'The rows of CSV or JSON Lines files. A file that changes delivers the rows that did.',
  configSchema: closedObject(
    {
      connection: nameSchema,
      path: { type: 'string', description: "A file or a glob pattern, within the connection's folder." },
      format: { enum: ['csv', 'jsonl'] },
      key: {
        ...names,
        type: ['string', 'array'],
        minLength: 1,
        description: 'A column, a list of columns, or an expression over payload and file.',
      },
      delimiter: {
        enum: [',', ';', '\t', '|', ':', '^', '~'],
        description: "By default it is told from each file's first rows.",
      },
      columns: {
        ...names,
        type: 'array',
        description: 'Columns that each file must have. Its header may differ in case, spaces, "_" and "-".',
      },
      decimal: { enum: ['.', ','], description: 'The decimal mark of numbers.' },
      dates: { enum: ['dmy', 'mdy', 'text'], description: 'How to read a cell such as 01/02/2024.' },
      encoding: { enum: ENCODINGS, description: 'By default utf-8.' },
    },
    ['connection', 'path', 'format'],
  ),

  validate(config) {
    const findings = checkExpression(['key'], () => compileKey(config.key));
    const refuse = (field: string, message: string) =>
      findings.push({ path: [field], code: 'invalid_value', message });
    const fault = pathFault(config.path);
    if (fault) refuse('path', fault);
    for (const field of CSV_ONLY)
      if (config.format !== 'csv' && field in config) refuse(field, 'is only for the format csv');
    return findings;
  },

  describe: ({ connection, path, key }) => ({
    references: usesConnection('directory', connection),
    identity: JSON.stringify([connection, path]),
    pace: 'polled',
    // Without a key, an edited row is a new record, and deleting the old one could take the new one's place with it.
    listsKeys: key !== undefined,
  }),

  check: (config, context) =>
    context
      .connection<DirectoryClient>(config.connection)
      .use((directory) => checkLatest(directory, rulesOf(config)))
      .catch(findingsOf('directory_missing', 'directory_failed')),

  open: (config, context) => new FileReader(context.connection(config.connection), rulesOf(config)),
};

function rulesOf(config: FileSourceConfig): ReadConfig {
  return { ...config, columns: [...(config.columns ?? []), ...(keyColumns(config.key) ?? [])] };
}

/** Only warns, since files come and go. */
async function checkLatest(directory: Directory, config: ReadConfig): Promise<Finding[]> {
  const warn = (code: string, message: string): Finding[] => [
    { path: ['path'], code, message, warning: true },
  ];
  const latest = (await listFiles(directory, config)).at(-1);
  if (!latest) return warn('no_files', `matches no file in ${directory.root} yet`);
  try {
    await using _ = await OpenFile.open(directory, latest, config);
    return [];
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return warn('unreadable_file', `In ${latest.path}: ${error.message}`);
  }
}
