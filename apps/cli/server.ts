import { readFileSync } from 'node:fs';
import { Client } from '#client/client';
import { Failure } from './failure.js';

const ENV_FILE = '.pawl/env.json';

interface Server {
  url: string;
  token: string;
}

export function connect(timeoutMs?: number): Client {
  return new Client({ ...findServer(process.env, readEnvFile), timeoutMs });
}

/** The token of env.json goes to the address in env.json and to no other. */
export function findServer(env: NodeJS.ProcessEnv, readLocal: () => Server | null): Server {
  const url = env.PAWL_URL?.trim();
  const token = env.PAWL_TOKEN?.trim();
  if (url && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    throw new Failure('invalid_setting', 'PAWL_URL is not an http:// or https:// address.');
  }
  if (token && !/^[!-~]+$/.test(token)) {
    throw new Failure(
      'invalid_setting',
      'PAWL_TOKEN holds white space or other characters that no token has.',
    );
  }
  if (url && token) return { url, token };

  const local = readLocal();
  if (url) {
    if (local && new URL(local.url).href === new URL(url).href) return local;
    throw new Failure('invalid_setting', 'PAWL_URL is set, but PAWL_TOKEN is not.', {
      hint: 'Set PAWL_TOKEN to a token of that server.',
    });
  }
  if (local) return { url: local.url, token: token || local.token };
  throw new Failure('no_server', `No server found: PAWL_URL is not set, and there is no ./${ENV_FILE}.`, {
    hint: 'Start one in this folder with `pawl dev`, or set PAWL_URL and PAWL_TOKEN.',
  });
}

function readEnvFile(): Server | null {
  try {
    const { api_url: url, token } = JSON.parse(readFileSync(ENV_FILE, 'utf8')) as Record<string, unknown>;
    if (typeof url === 'string' && URL.canParse(url) && typeof token === 'string') return { url, token };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
  }
  // The parser's own message would quote the file, and with it the token.
  throw new Failure('invalid_setting', `Cannot read an api_url and a token from ./${ENV_FILE}.`, {
    hint: 'Run this as the user who started `pawl dev`, or start `pawl dev` again.',
  });
}
