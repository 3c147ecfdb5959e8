import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { runProgram } from '#local/run-program';
import { postgresClients } from './programs.js';
import { CLI } from './service.js';
import { inProject } from './use-cli.js';

/** A page's code blocks of one language, those inside lists included. */
export function blocks(page, language) {
  const fence = new RegExp(`^( *)\`\`\`${language}\\n(.*?)^\\1\`\`\`$`, 'gms');
  return [...readFileSync(inProject(page), 'utf8').matchAll(fence)].map(([, indent, block]) =>
    block.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
  );
}

/** A reader's terminal in `cwd`, with `pawl` and `psql`. A variable that one script exports is there for the next. */
export async function terminal(cwd, variables = {}) {
  const [bin, exported] = [join(cwd, '.bin'), join(cwd, '.bin/exported')];
  await mkdir(bin, { recursive: true });
  await writeFile(join(bin, 'pawl'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, {
    mode: 0o755,
  });
  await writeFile(exported, '');
  const clients = await postgresClients();
  const env = {
    ...process.env,
    NO_COLOR: '1',
    ...clients,
    PATH: bin + delimiter + clients.PATH,
    ...variables,
  };
  return (script) =>
    runProgram('bash', ['-ec', `. "${exported}"\n${script}\nexport -p > "${exported}"`], { cwd, env });
}

/** Runs a script of the page on backups, with the variables that it asks its reader for. */
export async function runBackupScript(system, script) {
  const run = await terminal(join(system.dir, 'backup'), {
    PAWL_DATABASE_URL: system.servers.databaseUrl,
    NATS_STORE: join(system.dir, 'nats'),
    PAWL_URL: system.intake.url,
    PAWL_TOKEN: system.token,
  });
  return run(script);
}
