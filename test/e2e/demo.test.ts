import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { DevEnv } from '#local/dev-env';
import { CLI } from '../support/service.js';

/** Gives the demo a temporary folder of its own, so that anything it leaves behind shows. */
function startDemo(...args: string[]) {
  const temporary = mkdtempSync(join(tmpdir(), 'pawl-demo-test-'));
  // As root, Postgres runs as another user, who must get through to its data.
  chmodSync(temporary, 0o755);
  const env = { ...process.env, TMPDIR: temporary, NO_COLOR: '1' };
  const child = spawn(process.execPath, [CLI, 'demo', ...args], { cwd: temporary, env });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const exitCode = once(child, 'close').then(([code]) => code as number | null);
  onTestFinished(async () => {
    child.kill();
    await exitCode;
    rmSync(temporary, { recursive: true, force: true });
  });
  return { child, output, exitCode, temporary };
}

describe('pawl demo', () => {
  it('takes 100,000 orders through failure, fix and replay, and leaves nothing behind', async () => {
    const { output, exitCode, temporary } = startDemo();
    expect(await exitCode, output.stderr).toBe(0);
    expect(output.stdout).toContain('99,993 rows arrived');
    expect(output.stdout).toMatch(/dead .*shipping/);
    expect(output.stdout).toMatch(/dead .*known_currency/);
    expect(output.stdout).toContain('7 orders went through the new mapping');
    expect(output.stdout).toContain('All 100,000 rows are there');
    expect(output.stdout).toMatch(/[\d,]+ orders\/s/);
    expect(readdirSync(temporary)).toEqual([]);
  });

  it('prints only its figures with --json', async () => {
    const { output, exitCode } = startDemo('--json', '--orders', '500');
    expect(await exitCode, output.stderr).toBe(0);
    expect(JSON.parse(output.stdout)).toMatchObject({ orders: 500, failed: 7, replayed: 7, rows: 500 });
  });

  it('stops its services and removes its folder on Ctrl-C', async () => {
    const { child, output, exitCode, temporary } = startDemo('--orders', '2000000');
    await expect.poll(() => output.stdout, { timeout: 90_000 }).toContain('Stream 2,000,000 orders');
    const [folder = ''] = readdirSync(temporary).filter((name) => name.startsWith('pawl-demo-'));
    const { services } = JSON.parse(readFileSync(join(temporary, folder, 'env.json'), 'utf8')) as DevEnv;

    child.kill('SIGINT');
    expect(await exitCode).toBe(1);
    expect(output.stderr).toContain('Interrupted');
    expect(readdirSync(temporary)).toEqual([]);
    for (const { pid } of services) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});
