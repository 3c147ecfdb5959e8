import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, it } from 'vitest';
import { CONTROL_CHARACTER, inProject, pipeline, useCli } from '../support/use-cli.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const { start, pawl, ok, json, write } = useCli(system);
const sql = (text: string) => system.sql(text);

async function declare(name: string, body?: string, key?: string): Promise<void> {
  await sql(`CREATE TABLE ${name} (key text PRIMARY KEY, body jsonb)`);
  await ok('apply -f examples/orders/connection.yaml -f -', pipeline(name, body, key));
}

const keysOf = async (table: string) =>
  (await sql(`SELECT key FROM ${table} ORDER BY key`)).map(({ key }) => key);

describe('the command line', () => {
  it('gives every command --json and an example', async () => {
    const listed = (help: string) =>
      [...help.matchAll(/^ {2}(?!help)([a-z][a-z-]+)[ |]/gm)].map(([, name]) => name);
    const commands = listed(await ok('--help'));
    // The loop also reaches the subcommands that it adds.
    for (const name of commands) {
      const help = await ok(`${name} --help`);
      expect(help).toMatch(new RegExp(`--json[^]*\\$ .*pawl ${name}`));
      commands.push(...listed(help.split('Commands:')[1] ?? '').map((member) => `${name} ${member}`));
    }
    expect(commands).toEqual(expect.arrayContaining(['setup', 'emit', 'run-now', 'grant add', 'token list']));
  });

  it.each([
    'stats',
    'apply',
    'get widgets',
    'serve cron',
    'discard x',
    'emit x --type t',
    'ledger x --limit 0',
    'catalog sync --schema',
    'samples',
    'samples x --thread y',
    'samples x --type t',
    'samples x --limit 101',
    'preview',
    'preview -f - --watch',
    'preview -f - --samples -',
    'resync x --from 2026-03-01T00:00:00',
    'resync x --from 2026-02-30T00:00:00Z',
    'set-identity x',
    'action x y --input k',
    'action x y --input k=1 --input k=2',
    'workflow',
    'workflow run x --dry-run --detach',
    'workflow resolve x y approved',
    'workflow list --status done',
    'preview -f x --after tomorrow',
    'principal',
    'token revoke x',
    'token revoke x y --all',
    'grant add thread x y owner',
  ])('exits 2 for `pawl %s`', async (line) =>
    expect(await pawl(line)).toMatchObject({ code: 2, stdout: '' }),
  );

  it('exits 1 with a code for a missing name, a wrong token and a server that is not there', async () => {
    const failure = (code: string) => ({ code: 1, stdout: expect.stringContaining(`"code":"${code}"`) });
    expect(await pawl('status absent --json')).toMatchObject(failure('not_found'));
    expect(await pawl('get', '', { PAWL_TOKEN: 'wrong' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('PAWL_TOKEN'),
    });
    expect(await pawl('get --json', '', { PAWL_URL: await closedUrl() })).toMatchObject(
      failure('server_unreachable'),
    );
  });

  it('finds its server in ./.pawl/env.json', async () => {
    const unset = { PAWL_URL: undefined, PAWL_TOKEN: undefined };
    expect((await pawl('get', '', unset)).stderr).toContain('pawl dev');
    write('.pawl/env.json', JSON.stringify(system.env));
    expect(await pawl('get', '', unset)).toMatchObject({ code: 0 });
  });
});

describe('the walk through examples/', () => {
  it('delivers, explains, replays and deletes', async () => {
    await sql(readFileSync(inProject('examples/orders/table.sql'), 'utf8'));
    expect(await ok('apply -f examples/orders --dry-run')).toMatch(/sync orders-to-table +would be created/);
    expect(await ok('apply -f examples/orders')).toMatch(/sync orders-to-table +created/);
    expect(await ok('emit orders -f examples/orders/events.jsonl')).toContain('Appended 5 events');
    await expect
      .poll(() => json('status orders-to-table'))
      .toMatchObject({ delivered: 3, ledger: { dead: 2 } });
    expect(await ok('status')).toMatch(/orders-to-table +active +0 +3 +0 +0 +0 +2/);
    expect(await ok('ledger orders-to-table')).toMatch(
      /Causes[^]*known_currency[^]*pawl replay orders-to-table/,
    );
    expect(await ok('ledger orders-to-table --key 2')).toContain('price_cents:');
    expect(await json('ledger orders-to-table --limit 1')).toMatchObject({
      items: [{ state: 'dead' }],
      next: expect.any(String),
    });

    expect(await ok('apply -f examples/orders-fixed')).toContain('changed');
    expect(await ok('apply -f -', await ok('get sync orders-to-table'))).toContain('unchanged');
    const replayed = await json('replay orders-to-table --request-id first');
    expect(replayed).toMatchObject({ request_id: 'first', state: 'applied', outcome: { replayed: 2 } });
    await expect.poll(() => ok('ledger orders-to-table')).toContain('is empty');
    expect(await sql('SELECT id FROM orders')).toHaveLength(5);
    expect(await json('replay orders-to-table --request-id first')).toEqual(replayed);
    expect((await pawl('pause orders-to-table --request-id first --json')).stdout).toContain(
      'request_conflict',
    );

    expect(await ok('get connection shop')).not.toContain(new URL(system.env.database_url).password);
    expect((await pawl('delete thread orders --json')).stdout).toContain('in_use');
    await ok('delete sync orders-to-table');
    await ok('delete thread orders');
    expect(await ok('get')).not.toContain('orders');
  });
});

describe('pawl apply', () => {
  const good = pipeline('refused');
  it.each([
    ['bad YAML', good.replace('    body', '\tbody'), /bad\.yaml:10:1: .*tab/],
    ['an unknown key', good.replace('transform', 'transfrom'), /bad\.yaml:7:1: .*transfrom.*"transform"/],
    [
      'a bad expression',
      pipeline('refused', 'payload.a +'),
      /bad\.yaml:10:11: transform\.map\.body: [^]*\| +body: payload\.a \+/,
    ],
    [
      'a missing table',
      good.replace('table: refused', 'table: absent'),
      /bad\.yaml:13:38: sink\.config\.table: .*absent/,
    ],
    [
      'an unset variable',
      good.replace('table: refused', 'table: "${env:UNSET}"'),
      /bad\.yaml:13:38: .*UNSET is not set/,
    ],
  ])('names the place and the cause of %s, and applies nothing', async (_fault, text, message) => {
    await sql('CREATE TABLE IF NOT EXISTS refused (key text PRIMARY KEY, body jsonb)');
    write('bad.yaml', text);
    const answer = await pawl('apply -f examples/orders/connection.yaml -f bad.yaml');
    expect(answer).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
    expect(await ok('get')).not.toContain('refused');
  });

  it('prints no secret, whether written out or filled in', async () => {
    const text =
      '- { kind: connection, name: a, type: postgres, url: "${env:SECRET}" }\n- { kind: connection, name: b, type: postgres, ulr: hunter2 }';
    const { code, stdout, stderr } = await pawl('apply -f - --json', text, { SECRET: 'not a url hunter2' });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).errors).toContainEqual(
      expect.objectContaining({ file: '<stdin>', line: 2, code: 'unknown_key' }),
    );
    expect(stdout + stderr).not.toContain('hunter2');
  });
});

describe('pawl emit', () => {
  const event = (key: string, data: unknown = {}) => `${JSON.stringify({ key, data })}\n`;

  it('appends nothing when the last of many requests would hold a malformed event', async () => {
    await declare('whole');
    const text = event('early', 'x'.repeat(1000)).repeat(9000) + '{"data": nope}\n';
    write('events.jsonl', text);
    expect(await pawl('emit whole -f events.jsonl')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/events\.jsonl:9001: not valid JSON[^]*Nothing was appended/),
    });
    expect(JSON.parse((await pawl('emit whole --json', text)).stdout)).toMatchObject({
      appended: 0,
      errors: [{ file: '<stdin>', line: 9001 }],
    });
    await ok('emit whole', event('last'));
    await expect.poll(() => keysOf('whole')).toEqual(['last']);
  });

  it('keeps the order of an input that takes many requests', async () => {
    await declare('ordered', 'payload.n');
    const text = Array.from({ length: 9000 }, (_, n) => event(`${n % 2}`, { n, pad: 'é'.repeat(600) })).join(
      '',
    );
    expect(await json('emit ordered', text)).toEqual({ appended: 9000, duplicates: 0 });
    await expect.poll(() => json('status ordered')).toMatchObject({ delivered: 9000 });
    expect(await sql('SELECT body FROM ordered ORDER BY key')).toEqual([{ body: 8998 }, { body: 8999 }]);
  });

  it('suggests --data for bare values, and then keeps their numbers exact', async () => {
    await declare('bare', 'payload', 'item.id');
    const text = '\uFEFF[\r\n  {\r\n    "n": 9007199254740993.10\r\n  }\r\n]\r\n';
    expect(await pawl('emit bare', text)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/<stdin>:2: [^]*--data/),
    });
    await ok('emit bare --data --type seen', text);
    await expect
      .poll(() => sql('SELECT body::text FROM bare'))
      .toEqual([{ body: '{"n": 9007199254740993.10}' }]);
  });

  it('with --follow sends events as they arrive, and says how many came before a bad one', async () => {
    await declare('followed');
    const { child, done } = start('emit followed --follow');
    child.stdin.write(event('a'));
    await expect.poll(() => keysOf('followed')).toEqual(['a']);
    child.stdin.write(`${event('b')}{"dta":1}\n`);
    expect(await done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/<stdin>:3: [^]*2 events were appended/),
    });
  });

  it('with --follow ends well on Ctrl-C, and leaves out a line that is not whole', async () => {
    await declare('stopped');
    const { child, done } = start('emit stopped --follow');
    child.stdin.write(`${event('a')}{"data":`);
    await expect.poll(() => keysOf('stopped')).toEqual(['a']);
    child.kill('SIGINT');
    expect(await done).toMatchObject({ code: 0, stdout: expect.stringContaining('Appended 1 event ') });
  });

  it.each([
    ['stray', 'a stray bracket', Buffer.from('}\n')],
    ['garbled', 'bytes that are not UTF-8', Buffer.from([0xff, 0x0a])],
  ])('with --follow sends to %s the events that arrive together with %s', async (name, _case, bad) => {
    await declare(name);
    const { child, done } = start(`emit ${name} --follow`);
    child.stdin.write(Buffer.concat([Buffer.from(event('a') + event('b')), bad]));
    expect(await done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/<stdin>:3: [^]*2 events were appended/),
    });
    await expect.poll(() => keysOf(name)).toEqual(['a', 'b']);
  });

  it("brings GitHub's real webhook payloads into a jsonb column unchanged", async () => {
    await declare('github');
    const hooks: { examples: unknown[] }[] = createRequire(import.meta.url)('@octokit/webhooks-examples');
    const events = hooks
      .flatMap(({ examples }) => examples)
      .map((data, index) => ({ key: `${index}`, data }));
    expect(events.length).toBeGreaterThan(300);
    write('github.json', JSON.stringify(events, null, 2));
    expect(await json('emit github -f github.json')).toMatchObject({ appended: events.length });
    await expect
      .poll(() => sql('SELECT key, body AS data FROM github ORDER BY key::int'))
      .toHaveLength(events.length);
    expect(await sql('SELECT key, body AS data FROM github ORDER BY key::int')).toEqual(events);
  });
});

describe('watching and controlling', () => {
  it('shows a pause, the lag and the recovery while it watches', async () => {
    await declare('watched');
    const { child, latest, done } = start('status watched --watch --json');
    await ok('pause watched');
    await ok('emit watched', '{"key":"a","data":1}');
    await expect.poll(latest).toMatchObject({ delivered: 0, drives: [{ phase: 'paused', lag: 1 }] });
    await ok('resume watched --drive main');
    await expect.poll(latest).toMatchObject({ delivered: 1, drives: [{ phase: 'active', lag: 0 }] });
    child.kill('SIGINT');
    expect((await done).code).toBe(0);
  });

  it("escapes a record's control characters, and discards it by key", async () => {
    await declare('escaped', 'payload.absent');
    const key = '\u001b[2J\u009b';
    await ok('emit escaped', JSON.stringify({ key, data: { [key]: key } }));
    await expect.poll(() => json('ledger escaped')).toMatchObject({ items: [{ item_key: key }] });
    for (const options of ['', ' --json', ` --key ${key}`]) {
      expect(await ok(`ledger escaped${options}`)).not.toMatch(CONTROL_CHARACTER);
    }
    expect(await ok(`discard escaped --key ${key}`)).toContain('Discarded 1 item');
    expect(await ok('ledger escaped --state resolved')).toContain('discarded');
  });
});

/** The address of a port that this test held a moment ago. */
async function closedUrl(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `http://127.0.0.1:${port}`;
}
