import { ensurePrograms } from '#local/programs';
import { note, type OutputOptions, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';

/** Makes sure that the Postgres and NATS programs are there, and says which will be used. */
export async function setup({ json }: OutputOptions): Promise<void> {
  const { postgres, nats } = await ensurePrograms((line) => note(paint.dim(line)));
  if (json) return printJson({ postgres: { version: postgres.version, path: postgres.bin }, nats });
  const row = (name: string, path: string) => `${paint.green('✓')} ${name.padEnd(20)} ${paint.dim(path)}`;
  print(
    row(`Postgres ${postgres.version}`, postgres.bin),
    row(`nats-server ${nats.version}`, nats.path),
    '',
    `Next, ${paint.cyan('pawl dev')} starts the system, or ${paint.cyan('pawl demo')} shows it at work.`,
  );
}
