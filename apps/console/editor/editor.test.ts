import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { editorSchema } from '#catalog/document-schema';
import { loadCatalog } from '#catalog/load';
import { parseJson, stringifyJson } from '#expression/json';
import { pretty } from '../parts/format.js';
import { suggest } from './completion.js';
import { readText, textOf, withMapped } from './text.js';

describe('a document', () => {
  it('reads back from its text, and from its indented JSON, as it was', async () => {
    const values = fc.oneof(
      fc.json(),
      fc.constantFrom('9007199254740993', '1.10', '["true","1","null","a-b"]'),
    );
    await fc.assert(
      fc.property(values, (json) => {
        const document = parseJson(`{"kind":"sync","value":${json}}`);
        expect(stringifyJson(readText(textOf(document)).document.value)).toBe(stringifyJson(document));
        expect(stringifyJson(parseJson(pretty(document)))).toBe(stringifyJson(document));
      }),
    );
  });

  it.each([
    ['', 'Write a document'],
    ['kind: a\n---\nkind: b', 'one document at a time'],
    ['url: ${env:URL}', 'Only the CLI'],
    ['a:\n\tb: 1', 'tab'],
  ])('%j is refused with its cause', (text, cause) => {
    expect(readText(text).slips).toMatchObject([{ message: expect.stringContaining(cause) }]);
  });

  it.each(['', 'transform:\n', 'transform:\n  map:\n', 'transform:\n  map: { a: old }\n'])(
    'takes suggested fields after %j, and keeps its comments and numbers',
    (transform) => {
      const fields = { a: 'payload["a: b"]', true: 'payload.?c', 7: 'payload.d' };
      const text = withMapped(`# mine\nn: 1.10\nflag: true\nword: "true"\n${transform}`, fields);
      expect(text).toContain('# mine\nn: 1.10\nflag: true\nword: "true"\n');
      expect(readText(text).document.value.transform).toEqual({ map: fields });
    },
  );
});

describe('completion', async () => {
  const knowledge = {
    schema: editorSchema(await loadCatalog('')),
    samples: [{ id: 1, to: { city: 'Oslo' } }, { id: 2 }],
    names: new Map([['thread', ['orders']]]),
  };
  const at = (text) => suggest(text.replace('|', ''), text.indexOf('|'), knowledge).options;
  const labels = (text) => at(text).map(({ label }) => label);

  it.each([
    ['kind: |', 'workflow', 'true'],
    ['kind: sync\nname: a\ntra|', 'transform', 'name'],
    ['kind: sync\nsink:\n  port: pos|', 'postgres.table', 'postgres.changes'],
    ['kind: sync\nsink:\n  port: http\n  config:\n    |\nname: a', 'path', 'table'],
    ['kind: sync\nsink:\n  port: postgres.table\n  config: { connection: a, | }', 'table', 'connection'],
    ['kind: sync\nsource:\n  port: thread\n  config:\n    thread: |', 'orders', 'start'],
    ['kind: workflow\nsteps:\n  - name: a\n    task:\n      |', 'modelName', 'guard'],
    ['kind: workflow\nsteps:\n  - |', 'guard', 'steps'],
    ['map:\n  a: size(payload.?to.|', 'city', 'id'],
  ])('in %j offers %s and not %s', (text, offered, withheld) => {
    expect(labels(text)).toContain(offered);
    expect(labels(text)).not.toContain(withheld);
  });

  it('says which payload fields may be absent', () => {
    expect(at('a: payload.|')).toEqual([{ label: 'id' }, { label: 'to', detail: 'in 1 of 2 samples' }]);
  });
});
