// Installs the dependencies unless those of this lock file are in place. It needs nothing but Node.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const STAMP = 'node_modules/.pawl-installed';

if (parseInt(process.versions.node) < 26) {
  console.error(`Pawl needs Node 26 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

const wanted = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== wanted) {
  console.error('Installing dependencies…');
  const install = ['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'];
  const { status } = spawnSync('npm', install, { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(STAMP, wanted);
}
