import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { collapse, deletesFirst } from './collapse.js';
import { plainKeys } from './key-spelling.js';

const SHAPES = [{ isDelete: true }, { isDelete: false, field: 'a' }, { isDelete: false, field: 'b' }];
const pageOf = (...keys) =>
  fc
    .array(fc.tuple(fc.constantFrom(...keys), fc.constantFrom(...SHAPES)), { maxLength: 30 })
    .map((picks) =>
      picks.map(([target, shape], n) => ({ target, shape, json: JSON.stringify([Number(target), n]) })),
    );

function tableAfter(statements, mode) {
  const rows = { 1: { old: true }, 2: { old: true } };
  for (const [{ isDelete, field }, list] of statements)
    for (const [id, n] of list.map((json) => JSON.parse(json))) {
      if (isDelete) delete rows[id];
      else if (mode === 'upsert' || !rows[id]) rows[id] = { ...rows[id], [field]: n };
    }
  return rows;
}
const oneByOne = (page) => page.map(({ shape, json }) => [shape, [json]]);

it.each(['upsert', 'append'])(
  'leaves a table as the changes would in order, in the mode %s',
  async (mode) => {
    await fc.assert(
      fc.property(pageOf('1', '2', '3', '4'), (page) => {
        const statements = collapse(deletesFirst(page, plainKeys(['integer'])), mode);
        expect(tableAfter(statements, mode)).toEqual(tableAfter(oneByOne(page), mode));
        expect(statements.slice(1).filter(([{ isDelete }]) => isDelete)).toEqual([]);
      }),
    );
  },
);

it('moves no delete past another spelling of its key', async () => {
  await fc.assert(
    fc.property(pageOf('1', '01', '2'), (page) => {
      const moved = deletesFirst(page, plainKeys(['integer']));
      expect(tableAfter(oneByOne(moved), 'upsert')).toEqual(tableAfter(oneByOne(page), 'upsert'));
    }),
  );
});

const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';

it.each([
  [['integer'], ['0', '-7', '10'], ['-0', '01', '+1', '1.0', ' 1', '1\n']],
  [['uuid'], [UUID], [UUID.toUpperCase(), UUID.replaceAll('-', ''), `{${UUID}}`]],
  [['text'], ['a', ' a\nb'], ['a ']],
  [['integer', 'text'], ['[1,"a"]'], ['["1","a"]', '[1, "a"]', '[1,"\\u0061"]', '[1,"a "]', '[1,2]']],
])('takes one spelling of each key of %j', (spellings, plain, others) => {
  expect([...plain, ...others].filter((key) => plainKeys(spellings).test(key))).toEqual(plain);
});
