import colors from 'picocolors';
import { ensurePrograms } from '#local/programs';

/** Makes sure that the Postgres and NATS programs are there, and says which will be used. */
export async function setup(options: { json?: boolean }): Promise<void> {
  const { postgres, nats } = await ensurePrograms((line) => console.error(colors.dim(line)));
  if (options.json) {
    const found = { postgres: { version: postgres.version, path: postgres.bin }, nats };
    console.log(JSON.stringify(found, null, 2));
    return;
  }
  const row = (name: string, path: string): string =>
    `${colors.green('✓')} ${name.padEnd(20)} ${colors.dim(path)}`;
  console.log(row(`Postgres ${postgres.version}`, postgres.bin));
  console.log(row(`nats-server ${nats.version}`, nats.path));
  console.log(
    `\nNext, ${colors.cyan('pawl dev')} starts the system, or ${colors.cyan('pawl demo')} shows it at work.`,
  );
}
