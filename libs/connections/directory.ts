import { isAbsolute } from 'node:path';
import type { ConnectionType } from './connection-type.js';
import { DirectoryClient } from './directory-client.js';

export const directoryConnection: ConnectionType<{ name: string; path: string }> = {
  type: 'directory',
  properties: {
    path: { type: 'string', description: 'A folder that every worker and sink service has at this path.' },
  },
  required: ['path'],
  validate({ path }) {
    const message =
      'must be an absolute path, such as /srv/exchange, since the services open it and not the CLI';
    return isAbsolute(path) && !path.includes('\0')
      ? []
      : [{ path: ['path'], code: 'invalid_value', message }];
  },
  mask: () => ({ masked: {}, secrets: [] }),
  open: ({ name, path }) => new DirectoryClient(name, path),
};
