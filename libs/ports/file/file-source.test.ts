import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LIMITS } from '#documents/domain/limits';
import { shown, tempFolder } from '../../../test/support/folders.js';
import { csvHeader, csvLines } from './domain/csv-lines.js';
import { formatOf } from './domain/formats.js';
import { fileSource } from './file-source.js';

const read = async (content, config = {}, options = {}) =>
  shown(await tempFolder({ 'a.csv': content }).source(config).poll(options));
const saying = (text) => expect.stringContaining(text);
const lines = (...rows) => rows.map((row) => `${row}\n`).join('');
const numbered = (count, value) => lines('id,v', ...Array.from({ length: count }, (_, n) => `${n},${value}`));

describe('files as people save them', () => {
  it.each([
    ['a BOM and CRLF', '\ufeffid,name\r\n1,Zoë\r\n2,\r\n'],
    ['CR', 'id,name\r1,Zoë\r2,\r'],
    ['no last line break', 'id,name\n1,Zoë\n2,'],
    ['semicolons', 'id;name\n1;Zoë\n2;\n'],
    ['tabs', 'id\tname\n1\t"Zoë"\n"2"\t\n'],
    ['sep=', 'sep=:\nid:name\n1:Zoë\n2:\n'],
    ['blank and empty rows', '\nid,name\n\n1,Zoë\n,\n  \n2,\n,\n'],
    ['titles', 'Customers,\nAs of March\n\nid,name\n1,Zoë\n2,\n'],
    ['padding and capitals', ' ID , Name\n 1 , "Zoë" \n2, \n'],
    ['trailing separators', 'id,name,\n1,Zoë,\n2,,\n'],
    ['trailing separators on the rows alone', 'id,name\n1,Zoë,\n2,,\n'],
    ['quotes around everything', '"id","name"\n"1","Zoë"\n"2",""\n'],
    ['a second header', 'id,name\n1,Zoë\nid,name\n2,\n'],
  ])('reads one with %s like a clean one', async (_, content) => {
    expect(await read(content, { key: 'id', columns: ['name'] }, { limit: 1 })).toEqual([
      { id: '1', name: 'Zoë' },
      { id: '2', name: null },
    ]);
  });

  it.each([
    ['id,name,name\n1,a,b\n', 'has the column "name" twice'],
    ['1,Ada\n2,Bo\n', 'Add a line of column names'],
    ['idd,name\n1,a\n', 'no column "id"; did you mean "idd"?'],
    ['{"id":1}\n', 'format: jsonl'],
    [Buffer.from('\ufeffid,name\n1,a\n', 'utf16le'), 'UTF-16'],
    [Buffer.from('id,name\n1,Zoë\n', 'latin1'), 'line 2: the text is not UTF-8'],
  ])('names the cause for %j', async (content, cause) => {
    expect(await read(content, { key: 'id' })).toEqual([saying(cause)]);
  });

  it('takes the columns of a key as an expression spells them', async () => {
    const source = tempFolder({ 'a.csv': 'id,name\n1,Zoë\n' }).source({ key: ['payload.id', 'name'] });
    expect(await source.poll()).toMatchObject([{ key: '["1","Zoë"]' }]);
  });

  it('reads another encoding when it is named', async () => {
    expect(await read(Buffer.from('a,b\n\x80,\xeb\n', 'latin1'), { encoding: 'windows-1252' })).toEqual([
      { a: '€', b: 'ë' },
    ]);
  });

  it.each([
    ['id,,x', { id: '1', column_2: 'a', x: 'b' }],
    ['id,,column_2', { id: '1', column_2_: 'a', column_2: 'b' }],
  ])('gives a column without a name one that no other has, under %s', async (header, row) => {
    expect(await read(lines(header, '1,a,b'))).toEqual([row]);
  });

  it('keeps a single column whole', async () => {
    expect(await read('name\nAda\n"Bo, Jr."\nCy; Sr.\n')).toEqual([
      { name: 'Ada' },
      { name: 'Bo, Jr.' },
      { name: 'Cy; Sr.' },
    ]);
  });

  it.each([
    ['1.234,50', {}, '1234.50'],
    ['1.234', {}, saying('decimals or thousands')],
    ['1.234', { decimal: ',' }, '1234'],
    ['1.234', { decimal: '.' }, '1.234'],
    ['01.02.2024 13:05', {}, '2024-02-01 13:05'],
    ['1/25/2024', {}, '2024-01-25'],
    ['01/02/2024', {}, saying('more than one date')],
    ['01/02/24', { dates: 'dmy' }, '2024-02-01'],
    ['25/01/2024', { dates: 'mdy' }, saying('no date in the order mdy')],
    ['01/02/2024', { dates: 'text' }, '01/02/2024'],
    ['1.2.10', {}, '1.2.10'],
    ['007', {}, '007'],
  ])('takes the cell %s with %j', async (cell, config, expected) => {
    const [row] = await read(`id;v\n1;${cell}\n`, config);
    expect(row.v ?? row).toEqual(expected);
  });

  it('reads back whatever file.rows writes', async () => {
    const pieces = [
      '',
      ' ',
      '\t',
      '\r',
      '\n',
      '"',
      "'",
      ',',
      ';',
      '|',
      '=',
      '-',
      '+',
      '@',
      '1',
      '01/02/2024',
      '1,5',
      '.234',
      '[1]',
      '{}',
      'é',
      '\u00a0',
      'x',
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
    const cell = fc.oneof(text, text, fc.constantFrom(null, [1, 'a'], { a: { b: null } }));
    const rows = fc.array(fc.tuple(text, cell, cell), { minLength: 1, maxLength: 5 });
    const property = fc.property(rows, (written) => {
      const bytes = Buffer.from(csvHeader(['2024', 'a', '=b']) + csvLines(written, ',', '\n')).toString(
        'latin1',
      );
      const format = formatOf(bytes, true, { format: 'csv' });
      const spans = [];
      for (let at = format.start; at < bytes.length; at = spans.at(-1).next)
        spans.push(format.spanAt(bytes, at, true));
      expect(format.read(bytes, spans).map((row) => row?.payload)).toEqual(
        written.map(([first, a, b]) => ({ 2024: first, a, '=b': b })),
      );
    });
    await fc.assert(property, { seed: 5, numRuns: 1500 });
  });
});

describe('bad rows', () => {
  it('fail alone, with their line, and only once', async () => {
    const rows = [
      'id,a,b',
      '1,"two\nlines",x',
      '2,"open,x',
      '3,ok,x',
      '4,too,many,x',
      ',no key,x',
      '6,5" pipe,x',
      '7,"q",x',
    ];
    const folder = tempFolder({ 'a.csv': lines(...rows) });
    const source = folder.source({ key: 'id' });
    expect(shown(await source.poll()).map((row) => row.a ?? row)).toEqual([
      'two\nlines',
      saying('a.csv, line 4: a quote'),
      'ok',
      saying('line 6: the header on line 1 has 3 cells, but this row has 4'),
      saying('line 7: its key'),
      '5" pipe',
      'q',
    ]);
    folder.write('a.csv', lines(rows[0], '0,new,x', ...rows.slice(1)));
    expect(shown(await source.poll())).toEqual([{ id: '0', a: 'new', b: 'x' }]);
  });

  it('include one past the size limit, and a quote that is never closed', async () => {
    const long = 'x'.repeat(LIMITS.rowBytes + 100_000);
    expect(await read(lines('id,v', '1,"open', `2,${long}`, '3,ok'))).toEqual([
      saying('line 2: a quote'),
      saying('line 3: it is larger than max_row_bytes'),
      { id: '3', v: 'ok' },
    ]);
  });

  it.each(
    [
      ['csv', `id,v\n1,${'x'.repeat(LIMITS.rowBytes)}\n`],
      ['jsonl', `\n{"id":1,"v":"${'é'.repeat(LIMITS.rowBytes / 2)}"}\n`],
    ].map(([format, content]) => ({ format, content })),
  )(
    'include one of $format just past the size limit, whose key stays listed',
    async ({ format, content }) => {
      const source = tempFolder({ 'a.csv': content }).source({ format, key: 'id' });
      const faults = (await source.poll()).map(({ fault }) => fault?.message);
      expect(faults).toEqual([saying('line 2: it is larger than max_row_bytes')]);
      expect(await source.puller.listKeys()).toContain('1');
    },
  );

  it('do not include one just within a size limit that lies at the edge of a read', async () => {
    const { rowBytes } = LIMITS;
    onTestFinished(() => void Object.assign(LIMITS, { rowBytes }));
    LIMITS.rowBytes = 65_535;
    const rows = await read(lines('id,v', `1,${'x'.repeat(300)}`, `2,${'x'.repeat(65_500)}`, '3,a', '4,b'));
    expect(rows.map((row) => row.id ?? row)).toEqual(['1', '2', '3', '4']);
  });

  it('keep their line after a long one whose CRLF lies across two reads', async () => {
    const long = 'x'.repeat(LIMITS.rowBytes + 2 * 65_536 - 1);
    expect(await read(`id,v\r\n${long}\r\n2,a,b\r\n`)).toEqual([saying('line 2:'), saying('line 3:')]);
  });

  it('are found in JSON Lines too', async () => {
    expect(await read(lines('\ufeff{"id":1}\r', '', '{"id":', '7', '{"id":2}'), { format: 'jsonl' })).toEqual(
      [{ id: 1 }, saying('line 3: not valid JSON'), saying('line 4: it is not a JSON object'), { id: 2 }],
    );
  });

  it('keep their keys listed, or stop the listing', async () => {
    const folder = tempFolder({ 'a.csv': lines('name,id', 'Ada,1', 'Smith, Bo,2', '"Cy,3') });
    const { puller } = folder.source({ key: 'payload.id' });
    expect(await puller.listKeys()).toEqual(expect.arrayContaining(['1', '2', '3']));
    appendFileSync(folder.at('a.csv'), 'Di,\n');
    await expect(puller.listKeys()).rejects.toThrow(/line 5.*Nothing is deleted/);
  });
});

describe('files that change', () => {
  it('deliver only what is new without a key, equal rows included', async () => {
    const folder = tempFolder({ 'a.csv': lines('a,b', 'x,1', 'x,1', '', 'y,2', 'x,1') });
    const source = folder.source();
    expect(await source.poll({ limit: 1 })).toHaveLength(4);
    folder.write('a.csv', lines('b;a', '3;z', '1;x', '2;y', '1;x', '1;x', '1;x'));
    expect(shown(await source.poll({ limit: 2 }))).toEqual([
      { a: 'z', b: '3' },
      { a: 'x', b: '1' },
    ]);
  });

  it.each([
    ['overwritten', (folder) => folder.write('a.csv', numbered(9, 'second'))],
    [
      'replaced',
      (folder) => [
        folder.write('new', numbered(9, 'second')),
        renameSync(folder.at('new'), folder.at('a.csv')),
      ],
    ],
  ])('lose nothing when %s in mid-read', async (_, change) => {
    const folder = tempFolder({ 'a.csv': numbered(9, 'a') });
    const source = folder.source({ key: 'id' });
    source.cursor = (await source.puller.afresh({ limit: 4 })).cursor;
    change(folder);
    expect(shown(await source.poll())).toEqual(
      Array.from({ length: 9 }, (_, n) => ({ id: `${n}`, v: 'second' })),
    );
  });

  it('are read to the end while they grow, but not into a half-written row', async () => {
    const folder = tempFolder({ 'a.csv': `${numbered(3, 'a')}3,12` });
    const source = folder.source({ key: 'id' });
    await source.puller.whileOpen(async (pull) => {
      const { cursor } = await pull({ limit: 2 });
      appendFileSync(folder.at('a.csv'), '3');
      const rest = await pull({ cursor });
      expect([shown(rest.items), rest.more]).toEqual([[{ id: '2', v: 'a' }], false]);
      source.cursor = rest.cursor;
    });
    appendFileSync(folder.at('a.csv'), '4\n');
    expect(shown(await source.poll()).at(-1)).toEqual({ id: '3', v: '1234' });
  });

  it('are the only ones read again among many, with a small cursor', async () => {
    const folder = tempFolder(
      Object.fromEntries(Array.from({ length: 700 }, (_, n) => [`in/${n}.csv`, `id\nk${n}\n`])),
    );
    writeFileSync(join(folder.outside, 'old.csv'), 'id\nold\n');
    const source = folder.source({ key: 'id' });
    expect(await source.poll({ limit: 300 })).toHaveLength(700);
    expect(JSON.stringify(source.cursor).length).toBeLessThan(2500);
    rmSync(folder.at('in/1.csv'));
    folder.write('in/2.csv', 'id\nchanged\n');
    expect(shown((await source.puller.afresh({ cursor: source.cursor })).items)).toEqual([{ id: 'changed' }]);
  });

  it('are found when a folder of old ones is moved in', async () => {
    const folder = tempFolder({ '../staged/old.csv': 'id\nold\n' });
    for (let n = 0; n < 300; n++) folder.write(`z${n}.csv`, `id\nk${n}\n`);
    const source = folder.source({ key: 'id' });
    await source.poll();
    rmSync(folder.at('z1.csv'));
    rmSync(folder.at('z2.csv'));
    renameSync(join(folder.outside, 'staged'), folder.at('staged'));
    expect(shown(await source.poll())).toEqual([{ id: 'old' }]);
  });
});

describe('the folder', () => {
  it.each(['../*.csv', '/etc/*', 'a/../../b', 'a\0b'])('is not left by the path %j', (path) => {
    expect(fileSource.validate({ connection: 'c', path, format: 'csv' })).toMatchObject([{ path: ['path'] }]);
  });

  it('is not left by links or patterns, though links within it work', async () => {
    const folder = tempFolder({
      'data.txt': 'id\ninside\n',
      '../other/b.csv': 'id\nsecret\n',
      '~$lock.csv': 'x',
    });
    symlinkSync('data.txt', folder.at('a.csv'));
    symlinkSync('../other/b.csv', folder.at('b.csv'));
    symlinkSync('../other', folder.at('c'));
    symlinkSync('.', folder.at('loop'));
    expect(shown(await folder.source().poll())).toEqual([
      { id: 'inside' },
      saying('outside'),
      saying('outside'),
    ]);
    expect(JSON.stringify(await folder.source({ path: '{..,x}/other/*.csv' }).poll())).not.toContain(
      'secret',
    );
  });

  it('gives no listing while it is missing or empty', async () => {
    const folder = tempFolder();
    const source = folder.source({ key: 'id' });
    rmSync(folder.path, { recursive: true });
    await expect(source.poll()).rejects.toMatchObject({ phase: 'degraded', code: 'directory_missing' });
    mkdirSync(folder.path);
    await expect(source.puller.listKeys()).rejects.toThrow('may not be mounted');
  });
});
