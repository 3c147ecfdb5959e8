import { access, constants } from 'node:fs/promises';
import { type DirectoryClient, errnoOf, PathFault } from '#connections/directory-client';
import { nameSchema } from '#documents/domain/schema';
import { quote } from '#documents/domain/wording';
import { type Outcome, refused } from '#plugin/outcome';
import type { SinkContext, SinkTraits, WriteItem } from '#plugin/sink';
import { findingsOf } from '../findings.js';
import { checkItemTemplate, rehearsalOf, seesSource } from '../item-template.js';
import { usesConnection } from '../references.js';
import { pathFault, pathMaker } from './domain/paths.js';

export type PathConfig = { connection: string; path: string };

export const pathProperties = {
  connection: nameSchema,
  path: {
    type: 'string',
    description: "Within the connection's folder. The value of an expression stays within one name.",
  },
};

/** What the sinks that write files have in common. */
export const writesFiles = {
  delivery: 'at_least_once',
  batching: 'page',
  validate: ({ path }: PathConfig) => checkItemTemplate('path', path, pathFault),
  describe: ({ connection, path }: PathConfig): SinkTraits => ({
    references: usesConnection('directory', connection),
    identity: connection,
    seesSource: seesSource(path),
  }),
  check: ({ connection }: PathConfig, context: SinkContext) =>
    context
      .connection<DirectoryClient>(connection)
      .use(({ root }) => access(root, constants.W_OK).then(() => []))
      .catch(findingsOf('directory_missing', 'directory_failed', 'permission_denied')),
  rehearse: ({ path }: PathConfig, _: SinkContext, items: readonly WriteItem[]) =>
    Promise.resolve(rehearsalOf(items.map(pathMaker(path)))),
} as const;

const IN_THE_WAY: Record<string, string> = {
  EISDIR: 'is a folder',
  ENOTDIR: 'lies under something that is no folder',
  ELOOP: 'is a link',
  ENAMETOOLONG: 'is too long',
  EINVAL: 'has a character that the file system refuses',
  EILSEQ: 'has a character that the file system refuses',
};

/** The refusal for an error that concerns one path. Any other is thrown on. */
export function refusalOf(error: unknown, path: string): Outcome {
  if (error instanceof PathFault) return refused(error.code, `The path ${error.message}`);
  const cause = IN_THE_WAY[errnoOf(error) ?? ''];
  if (!cause) throw error;
  return refused('invalid_path', `The path ${quote(path)} ${cause}`);
}
