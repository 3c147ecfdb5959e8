import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import { CLI } from './service.js';

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const CONTROL_CHARACTER = /[^\P{Cc}\n]/u;

/** Runs the built `pawl` against `system`, in a folder of its own, for the tests of one file. */
export function useCli(system) {
  const cwd = mkdtempSync(join(tmpdir(), 'pawl-cli-'));
  afterAll(() => rmSync(cwd, { recursive: true }));

  /** `line` is split at spaces. A `terminal` takes util-linux's `script`, and has all output as `stdout`. */
  function start(line, variables = {}, { terminal = false } = {}) {
    const { api_url: PAWL_URL, token: PAWL_TOKEN, database_url: SHOP_DATABASE_URL } = system.env;
    const env = { ...process.env, NO_COLOR: '1', PAWL_URL, PAWL_TOKEN, SHOP_DATABASE_URL, ...variables };
    const args = line.split(' ').map((word) => (word.startsWith('examples/') ? inProject(word) : word));
    const words = [process.execPath, CLI, ...args];
    const child = terminal
      ? spawn('script', ['-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'], { cwd, env })
      : spawn(words[0], words.slice(1), { cwd, env });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    onTestFinished(() => void child.kill());
    return {
      child,
      output,
      done: once(child, 'close').then(([code]) => ({ code, ...output })),
      /** The last whole line of `--watch --json`. */
      latest: () => JSON.parse(output.stdout.split('\n').at(-2) ?? '{}'),
    };
  }

  function pawl(line, input = '', variables = {}) {
    const { child, done } = start(line, variables);
    child.stdin.end(input);
    return done;
  }

  async function ok(line, input, variables) {
    const { code, stdout, stderr } = await pawl(line, input, variables);
    expect(code, stderr).toBe(0);
    return stdout;
  }

  /** The JSON of a command that must exit 1. */
  async function failed(line, input, variables) {
    const { code, stdout } = await pawl(`${line} --json`, input, variables);
    expect(code, stdout).toBe(1);
    return JSON.parse(stdout);
  }

  function write(name, text) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }

  const json = async (line, input, variables) => JSON.parse(await ok(`${line} --json`, input, variables));
  return { cwd, start, pawl, ok, json, failed, write };
}

/** A thread and a sync called `name`, into a table of that name. */
export const pipeline = (name, body = 'payload', key = 'item.key') => `kind: thread
name: ${name}
---
kind: sync
name: ${name}
source: { port: thread, config: { thread: ${name} } }
transform:
  map:
    key: ${key}
    body: ${body}
sink:
  port: postgres.table
  config: { connection: shop, table: ${name}, key: [key] }
`;
