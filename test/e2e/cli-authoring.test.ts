import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { CONTROL_CHARACTER, inProject, pipeline, useCli } from '../support/use-cli.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const { cwd, start, pawl, ok, json, failed, write } = useCli(system);

const SHOP = '-f examples/orders/connection.yaml';
const example = (path: string) => readFileSync(inProject(`examples/${path}`), 'utf8');

/** A table, and a file with a thread and a sync into it, neither of them applied. */
async function draft(name: string, body?: string): Promise<string> {
  await system.sql(`CREATE TABLE ${name} (key text PRIMARY KEY, body jsonb)`);
  write(`${name}.yaml`, pipeline(name, body, 'payload.key'));
  return `${SHOP} -f ${name}.yaml`;
}

describe('pawl catalog', () => {
  it('lists kinds and ports, and shows the keys of each', async () => {
    expect(await ok('catalog')).toMatch(/^sync [^]*^thread [^]*^http\.once +at_most_once /m);
    expect(await ok('catalog postgres.table')).toMatch(
      /delivery +exactly_once[^]*^table +string +yes +A table/m,
    );
    expect(await ok('catalog sync')).toMatch(/^transform\.filter [^]*^discard +write +keys\?, cause\?/m);
    expect(await ok('catalog workflow')).toMatch(/^steps\[\]\.depends\[\]\.on +succeeded \| failed/m);
    expect(await json('catalog http')).toMatchObject({ kinds: [], ports: [{ name: 'http', role: 'sink' }] });
    expect((await failed('catalog postgres.tabel')).detail).toContain('did you mean "postgres.table"');
  });

  it('prints a schema that accepts the example and refuses a misspelt key', async () => {
    const validate = new Ajv({ strict: false, logger: false }).compile(
      JSON.parse(await ok('catalog --schema')),
    );
    const sync = parse(example('orders/sync.yaml'));
    expect(validate(sync)).toBe(true);
    expect(validate({ ...sync, transfrom: {} })).toBe(false);
  });
});

describe('writing the mapping of examples/orders', () => {
  it('goes from samples to a preview that passes, and writes nothing', async () => {
    await system.sql(example('orders/table.sql'));
    await ok(`apply ${SHOP} -f examples/orders/thread.yaml`);
    expect(await pawl('samples --thread orders')).toMatchObject({ code: 0, stdout: '' });
    expect(await ok('preview -f examples/orders')).toContain('No samples');
    await ok('emit orders -f examples/orders/events.jsonl');

    const lines = await ok('samples -f examples/orders');
    expect(
      lines
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).id),
    ).toEqual([1, 2, 3, 4, 5]);
    expect(await json('samples --thread orders --type order.placed --limit 2')).toMatchObject({
      samples: [{ id: 1 }, { id: 2 }],
      output_schema: { required: ['id'] },
    });

    const flawed = await pawl('preview -f examples/orders');
    expect(flawed.code).toBe(1);
    expect(flawed.stdout).toMatch(/✓ sample 1\n {2}id: 1\n[^]*✗ sample 2 .*shipping.*\n +payload +\{"id":2,/);

    const fixed = 'preview -f examples/orders-fixed';
    const fromSource = await ok(fixed);
    expect(fromSource).toContain('5 samples: 5 mapped');
    for (const samples of [lines, await ok('samples --thread orders --json'), await ok(`${fixed} --json`)])
      expect(await ok(`${fixed} --samples -`, samples)).toBe(fromSource);
    expect((await json(`${fixed} --limit 2`)).results).toHaveLength(2);
    expect((await pawl(`${fixed} --samples examples/orders/events.jsonl`)).stderr).toContain('whole events');
    expect(await system.sql('SELECT FROM orders')).toEqual([]);
    expect(await ok('get')).not.toContain('orders-to-table');

    await ok('apply -f examples/orders-fixed');
    await system.drained('orders-to-table');
    expect(await ok('samples orders-to-table')).toBe(lines);
  });
});

describe('pawl preview', () => {
  it('suggests a map that works when pasted', async () => {
    const files = await draft('pasted', 'payload.absent');
    const sample = '{"key":"a","body":{"n":9007199254740993}}';
    const { stdout } = await pawl(`preview ${files} --samples -`, sample);
    const [suggestion] = /^# A suggested[^]*?\n\n/m.exec(stdout);
    write('pasted.yaml', pipeline('pasted').replace(/^transform:[^]*(?=^sink:)/m, suggestion));
    expect(await ok(`preview ${files} --samples -`, sample)).toContain('n: 9007199254740993');
  });

  it('shows skipped samples, and the record that the destination would refuse', async () => {
    const files = await draft('refusing');
    await system.sql('ALTER TABLE refusing ALTER body TYPE int USING null');
    const text = pipeline('refusing', 'payload.n', 'payload.key');
    write('refusing.yaml', text.replace('transform:', 'transform:\n  filter: payload.keep'));
    const samples = '[{"key":"a","keep":false},{"key":"b","keep":true,"n":"many"}]';
    expect(await pawl(`preview ${files} --samples -`, samples)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(
        /sample 1 +skipped[^]*✗ sample 2[^]*record +\{"key":"b","body":"many"[^]*1 skipped, 1 failed/,
      ),
    });
  });

  it('places a fault of the sync, of a document beside it and of the samples', async () => {
    const files = await draft('faulty', 'payload.a +');
    expect((await failed(`preview ${files}`)).errors).toMatchObject([
      { file: 'faulty.yaml', line: 10, column: 11 },
    ]);
    write('faulty.yaml', pipeline('faulty').replace('---', 'retension: 1d\n---'));
    expect((await failed(`preview ${files}`)).errors).toMatchObject([{ line: 3, code: 'unknown_key' }]);
    expect((await failed(`preview ${files} --samples -`, '{}\n{nope}')).errors).toMatchObject([
      { file: '<stdin>', line: 2 },
    ]);
  });

  it('needs a name only where the files hold several automations', async () => {
    const files = `${await draft('first')} ${await draft('second', 'payload.absent')} --samples -`;
    expect(await failed(`preview ${files}`)).toMatchObject({ code: 'ambiguous_automation' });
    expect((await failed(`preview frist ${files}`)).detail).toContain('did you mean "first"');
    await ok(`preview first ${files}`, '{"key":"a"}');
  });

  it('with --watch follows each save, through a broken file and a replaced one', async () => {
    const files = await draft('saved', 'payload.n');
    write('saved.jsonl', '{"key":"a","n":1}');
    const { child, latest, done } = start(`preview ${files} --samples saved.jsonl --watch --json`);
    const shows = (body) => expect.poll(latest).toMatchObject({ results: [{ output: { body } }] });
    await shows(1);
    write('saved.yaml', 'kind: [');
    await expect.poll(latest).toMatchObject({ errors: [{ code: 'invalid_yaml' }] });
    write('saved.tmp', pipeline('saved', 'payload.n + 1', 'payload.key'));
    renameSync(join(cwd, 'saved.tmp'), join(cwd, 'saved.yaml'));
    await shows(2);
    write('saved.jsonl', '{"key":"a","n":7}');
    await shows(8);
    child.kill('SIGINT');
    expect((await done).code).toBe(0);
  });

  it('escapes the control characters of samples, and hands them back as they were', async () => {
    const files = await draft('marked');
    const mark = '\u001b[2J\u009b';
    const data = { key: mark, [mark]: mark };
    await ok(`apply ${files}`);
    await system.client.append('marked', [{ data }, { data: { [mark]: mark } }]);
    const lines = await ok('samples marked');
    expect(JSON.parse(lines.split('\n')[0])).toEqual(data);
    const { stdout, stderr } = await pawl(`preview ${files}`);
    expect(stdout).toContain('1 mapped, 1 failed');
    expect(lines + stdout + stderr).not.toMatch(CONTROL_CHARACTER);
  });
});

describe('pawl apply --dry-run', () => {
  it('shows what each path loses and gains, and changes nothing', async () => {
    const files = await draft('compared', 'payload.old');
    await ok(`apply ${files}`);
    write('compared.yaml', `${pipeline('compared', 'payload.new', 'payload.key')}retry: { cap: 1m }\n`);
    const text = await ok(`apply ${files} --dry-run`);
    expect(text).toMatch(/transform\.map\.body\n +- payload\.old\n +\+ payload\.new\n/);
    expect(text).toMatch(/retry\n +\+ cap: 1m\n/);
    expect(await ok('get sync compared')).toContain('payload.old');
  });

  it("prints neither a secret nor a variable's value", async () => {
    const connection = (extra: string) =>
      `{ kind: connection, name: rotated, type: postgres, url: "\${env:URL}"${extra} }`;
    const url = (password: string) => `${system.env.database_url}?password=${password}`;
    await ok('apply -f -', connection(''), { URL: url('hunter1') });
    const changed = connection(', description: "${env:NOTE}"');
    for (const options of ['', ' --json']) {
      const text = await ok(`apply -f - --dry-run${options}`, changed, {
        URL: url('hunter2'),
        NOTE: 'hunter3',
      });
      expect(text).toContain('${env:NOTE}');
      expect(text).not.toContain('hunter');
    }
  });
});
