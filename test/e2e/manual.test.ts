import { execFile } from 'node:child_process';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { CLI } from '../support/service.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

async function blocks(page, language) {
  const text = await readFile(new URL(`../../${page}`, import.meta.url), 'utf8');
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, 'gms'))].map(
    ([, block]) => block,
  );
}

it('getting started works as written, and so do the pages that go on from it', async () => {
  const cwd = join(system.dir, 'newcomer');
  await mkdir(join(cwd, '.pawl'), { recursive: true });
  await writeFile(join(cwd, '.pawl/env.json'), JSON.stringify(system.env));
  // A bare machine has no psql, so this stands in for the one way that the page uses it.
  const psql = `const db = new (require(process.env.PG).Client)(process.argv[1]);
    db.connect().then(() => db.query(process.argv[2])).then(({ rows }) => console.log(JSON.stringify(rows))).finally(() => db.end())`;
  const prelude = `set -e; pawl() { node "$CLI" "$@"; }; psql() { node -e "$PSQL" "$1" "$3"; }\n`;
  const env = {
    ...process.env,
    CLI,
    PSQL: psql,
    PG: join(process.cwd(), 'node_modules/pg'),
    SHOP_DATABASE_URL: system.env.database_url,
  };
  const run = async (script) =>
    (await promisify(execFile)('bash', ['-c', prelude + script], { cwd, env })).stdout;
  const [declare, emit, ledger, fix, select] = await blocks('docs/getting-started.md', 'sh');

  await run(declare + emit);
  await system.drained('paid-orders', 1);
  expect(await run(ledger)).toContain('quantity');
  await run(fix);
  await system.drained('paid-orders');
  const shown = (await blocks('docs/getting-started.md', 'text')).at(-1);
  const rows = [...shown.matchAll(/(\d+) \| +(\d+)/g)].map(([, id, total]) => ({ id, total }));
  expect(JSON.parse(await run(select))).toEqual(rows);

  const [previewing] = await blocks('docs/previews.md', 'sh');
  expect(await run(previewing.replace(' --watch', ''))).toContain('unchanged');
  await run((await blocks('docs/access.md', 'sh')).join(''));
  expect((await system.http('GET', '/threads/orders/grants')).body.items).toEqual([
    { principal: 'billing', level: 'read' },
  ]);
});

it('every document in the manual is valid', async () => {
  await system.sql('create table if not exists paid_orders (id bigint primary key, total numeric)');
  const texts = (
    await Promise.all(
      ['README.md', 'docs/documents.md', 'docs/ports/http.md'].map((page) => blocks(page, 'yaml')),
    )
  ).flat();
  const documents = texts
    .flatMap((text) => parseAllDocuments(text.replace('${env:SHOP_DATABASE_URL}', system.env.database_url)))
    .map((document) => document.toJS());
  expect(documents.length).toBeGreaterThan(5);
  expect((await system.client.apply(documents, { dryRun: true })).items).toHaveLength(documents.length);
});
