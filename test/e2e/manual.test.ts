import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { blocks, terminal } from '../support/manual.js';
import { canHave, program } from '../support/programs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const [declare, emit, ledger, fix, select, name, preview, apply, look, runNow] = blocks(
  'docs/getting-started.md',
  'sh',
);
let run;

beforeAll(async () => {
  const cwd = join(system.dir, 'newcomer');
  await mkdir(join(cwd, '.pawl'), { recursive: true });
  await writeFile(join(cwd, '.pawl/env.json'), JSON.stringify(system.env));
  run = await terminal(cwd);
});

it('getting started works as written, and so do the pages that go on from it', async () => {
  await run(declare + emit);
  await system.drained('paid-orders', 1);
  expect(await run(ledger)).toContain('quantity');
  await run(fix);
  await system.drained('paid-orders');
  expect((await run(select)).replace(/ +$/gm, '')).toContain(
    blocks('docs/getting-started.md', 'text').at(-1),
  );

  const [previewing] = blocks('docs/previews.md', 'sh');
  expect(await run(previewing.replace(' --watch', ''))).toContain('unchanged');
  await run(blocks('docs/access.md', 'sh').join(''));
  expect((await system.http('GET', '/threads/orders/grants')).body.items).toEqual([
    { principal: 'billing', level: 'read' },
  ]);
});

it("getting started ends with the reader's own table syncing", async () => {
  expect(await run(name + preview)).toContain('19');
  await system.sql(`drop table my_copy; create schema crm;
    create table crm.people (team text, id int, "Full Name" text, born date, primary key (team, id));
    insert into crm.people select 'a', n, 'Zoë ' || n, '2000-02-29' from generate_series(1, 5) n`);
  expect(await run(name.replace('=paid_orders', '=crm.people') + preview)).toContain('Zoë 1');
  await run(apply);
  const records = async (query) => (await system.sql(`${query} order by 1`)).map(({ record }) => record);
  const isInSync = async () =>
    expect
      .poll(() => records('select record from my_copy'))
      .toEqual(await records('select to_jsonb(p) as record from crm.people p'));
  await isInSync();
  expect(await run(look)).toContain('Zoë 5');
  await system.sql('update crm.people set born = null where id = 1; delete from crm.people where id = 2');
  await run(runNow);
  await isInSync();
});

it.runIf(canHave('python3'))(
  'a Python program sends events and commands, over HTTP and over NATS',
  async () => {
    const python = await program('python3');
    const [overHttp, overNats] = blocks('docs/other-languages.md', 'python').map(
      (source) => `"${python}" - <<'PYTHON'\n${source}PYTHON`,
    );
    await run(blocks('docs/other-languages.md', 'sh')[0]);
    expect(await run(overHttp)).toMatch(/'appended': 1.*'state': 'applied'/s);
    await system.until('paid-orders', { phase: 'paused' });
    await expect(run(overHttp.replace('/paid-orders/', '/other/'))).rejects.toThrow(
      'no automation named "other"',
    );
    expect(await run(overNats)).toContain("'state': 'applied'");
    await system.drained('paid-orders');
    expect(await system.sql('select total from paid_orders where id = 5')).toEqual([{ total: '7' }]);
  },
);

it("the CLI's page feeds, tries and grants as written", async () => {
  const order = (id) => ({ id, status: 'paid', quantity: 1, price: id });
  await run(`echo '${JSON.stringify({ data: order(6) })}' > events.jsonl
    echo '${JSON.stringify([order(7), order(8)])}' > orders.json`);
  // Neither of the commands that follow a file would end.
  const script = blocks('docs/cli.md', 'sh').join('').replace('tail -f', 'tail').replace(' --watch', '');
  expect(await run(script)).toMatch(
    /1 event .*2 events .*1 event .*Nothing was written.*Granted fulfilment read/s,
  );
  await expect.poll(() => system.sql('select id from paid_orders where id > 5')).toHaveLength(3);
});

it('every document in the manual is valid', async () => {
  await system.sql('create table if not exists paid_orders (id bigint primary key, total numeric)');
  const documents = [
    'README.md',
    'docs/documents.md',
    'docs/syncs.md',
    'docs/timers.md',
    'docs/ports/http.md',
  ]
    .flatMap((page) => blocks(page, 'yaml'))
    .flatMap((text) => parseAllDocuments(text.replace('${env:SHOP_DATABASE_URL}', system.env.database_url)))
    .map((document) => document.toJS());
  expect(documents.length).toBeGreaterThan(5);
  expect((await system.client.apply(documents, { dryRun: true })).items).toHaveLength(documents.length);
});
