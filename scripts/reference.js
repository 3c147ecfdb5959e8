// Writes docs/reference/ from the built code and its source. With --check it only names the pages that are stale.
import 'reflect-metadata';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { apiPage } from './reference/api.js';
import { documentsPage, portsPage } from './reference/catalog.js';
import { cliPage } from './reference/cli.js';
import { errorsPage } from './reference/errors.js';
import { settingsPage } from './reference/settings.js';

const PAGES = {
  documents: documentsPage,
  ports: portsPage,
  cli: cliPage,
  api: apiPage,
  settings: settingsPage,
  errors: errorsPage,
};
const NOTICE = '<!-- Generated from the code by `npm run reference`. -->';

mkdirSync('docs/reference', { recursive: true });
for (const [name, page] of Object.entries(PAGES)) {
  const filepath = `docs/reference/${name}.md`;
  const parts = [NOTICE, page()].flat(Infinity).filter(Boolean);
  const text = await format(parts.join('\n\n'), { ...(await resolveConfig(filepath)), filepath });
  if (!process.argv.includes('--check')) writeFileSync(filepath, text);
  else if (!existsSync(filepath) || readFileSync(filepath, 'utf8') !== text) {
    console.error(`${filepath} is stale. Run: npm run reference`);
    process.exitCode = 1;
  }
}
