// Loaded into each service under --profile. A signal starts or stops V8's profiler, and a file is the answer.
import { renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';

const answer = join(new URL(import.meta.url).searchParams.get('dir'), String(process.pid));
const session = new Session();
let running = false;

process.on('SIGUSR2', () => void toggle());

async function toggle() {
  running = !running;
  if (running) {
    session.connect();
    await session.post('Profiler.enable');
  }
  const { profile = null } = await session.post(running ? 'Profiler.start' : 'Profiler.stop');
  if (!running) session.disconnect();
  writeFileSync(`${answer}.part`, JSON.stringify(profile));
  renameSync(`${answer}.part`, answer);
}
