import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { tryLock } from './lock.js';
import { Roster } from './roster.js';

function temporaryFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'pawl-roster-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

it('lists a process until it dies', async () => {
  const roster = new Roster(temporaryFolder());
  const child = spawn('cat');
  const entry = { name: 'worker', pid: child.pid! };
  roster.add(entry);
  expect(roster.living()).toEqual([entry]);
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(roster.living()).toEqual([]);
});

it("does not take a stranger with a member's process id for the member", () => {
  const dir = temporaryFolder();
  const roster = new Roster(dir);
  roster.add({ name: 'worker', pid: process.pid });
  const [file = ''] = readdirSync(dir);
  renameSync(join(dir, file), join(dir, file.replace(`.${process.pid}.`, `.${process.ppid}.`)));
  expect(roster.living()).toEqual([]);
});

it('gives a copied folder none of the members of the original', () => {
  const [original, copy] = [temporaryFolder(), temporaryFolder()];
  new Roster(original).add({ name: 'worker', pid: process.pid });
  cpSync(original, copy, { recursive: true });
  expect(new Roster(copy).living()).toEqual([]);
});

it('gives a lock to one contender at a time', async () => {
  const dir = temporaryFolder();
  const attempts = await Promise.all([tryLock(dir), tryLock(dir), tryLock(dir)]);
  const winners = attempts.filter((attempt) => 'release' in attempt);
  expect(winners).toHaveLength(1);
  expect(attempts).toContainEqual({ holder: process.pid });
  winners[0]?.release();
  expect(await tryLock(dir)).toHaveProperty('release');
});
