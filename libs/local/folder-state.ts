import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#documents/domain/wording';
import { writePrivateFile } from './private-file.js';

const SECRET_NAMES = [
  'token',
  'secret_key',
  'postgres_admin',
  'postgres_pawl',
  'postgres_scratch',
  'nats_service',
  'nats_client',
] as const;

export type Secrets = Record<(typeof SECRET_NAMES)[number], string>;

/** What a folder keeps between starts, besides the servers' data. */
export interface FolderState {
  secrets: Secrets;
  ports: Record<string, number>;
}

const FILE = 'state.json';

/** Secrets are generated once and are on disk before anything is made with them. */
export function loadState(dir: string): FolderState {
  const path = join(dir, FILE);
  if (!existsSync(path) && !existsSync(join(dir, 'postgres', 'data'))) {
    const secrets = Object.fromEntries(SECRET_NAMES.map((name) => [name, randomBytes(24).toString('hex')]));
    saveState(dir, { secrets: secrets as Secrets, ports: {} });
  }
  try {
    const { secrets, ports = {} } = JSON.parse(readFileSync(path, 'utf8')) as Partial<FolderState>;
    if (!secrets || SECRET_NAMES.some((name) => typeof secrets[name] !== 'string')) {
      throw new Error('a secret is missing');
    }
    return { secrets, ports };
  } catch (error) {
    // A syntax error's message quotes the text, which holds passwords.
    const reason = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    throw new Error(
      `Cannot read ${path}, which holds this folder's passwords (${reason}). ` +
        `Restore the file, or delete ${dir} to start afresh.`,
    );
  }
}

export function saveState(dir: string, state: FolderState): void {
  writePrivateFile(join(dir, FILE), `${JSON.stringify(state, null, 2)}\n`);
}
