import * as fc from 'fast-check';
import { parse } from 'postgres-array';
import { expect, it } from 'vitest';
import { columnsOf } from './columns.js';

it('gives arrays that hold exactly the values of the rows, or none', async () => {
  const value = fc.oneof(
    fc.string(),
    fc.constantFrom('NULL', '{"a":1}', 'a\nb', null, true, [1]),
    fc.integer(),
  );
  const table = fc
    .uniqueArray(
      fc.string().map((name) => `c${name}`),
      { minLength: 1, maxLength: 3 },
    )
    .chain((fields) =>
      fc.tuple(fc.constant(fields), fc.array(fc.tuple(...fields.map(() => value)), { maxLength: 3 })),
    );
  await fc.assert(
    fc.property(table, ([fields, rows]) => {
      const texts = rows.map((row) =>
        JSON.stringify(Object.fromEntries(row.map((each, at) => [fields[at], each]))),
      );
      const columns = columnsOf(fields)(texts);
      expect(columns === null).toBe(rows.flat().some((each) => Array.isArray(each) || each === 'a\nb'));
      for (const [at, column] of columns?.entries() ?? []) {
        const literal = `{${column.map((each) => (each === 'null' ? 'NULL' : each)).join()}}`;
        expect(parse(literal)).toEqual(rows.map((row) => (row[at] === null ? null : String(row[at]))));
      }
    }),
  );
});

it('gives none for a row whose fields come in another order', () => {
  expect(columnsOf(['a', 'b'])(['{"a":1,"b":2}', '{"b":2,"a":1}'])).toBeNull();
});
