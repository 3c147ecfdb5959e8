import { expect, test } from 'vitest';
import { compileExpression, compileMap } from './compile.js';

const rows = Array.from({ length: 100_000 }, (_row, id) => ({ id, price: 1.5, name: `row${id}` }));
const scope = { rows, twin: structuredClone(rows), text: 'a'.repeat(100_000) };
const evaluate = (source: string) => compileExpression(source, Object.keys(scope))(scope);
const overBudget: unknown = expect.objectContaining({ code: 'expression_budget' });

/** Applies `step` to `v` forty times over. */
function repeatedly(start: string, step: string): string {
  return `cel.bind(v, ${start}, ${`cel.bind(v, ${step}, `.repeat(40)}v${')'.repeat(41)}`;
}

test.each([
  ['nested loops', 'rows.map(a, rows.filter(b, false))'],
  ['a huge range', 'range(1000000000000)'],
  ['doubling text', repeatedly('"ab"', 'v + v')],
  ['doubling a list', repeatedly('[1]', 'v + v')],
  ['doubling escapes', repeatedly('"\\""', 'json.encode(v)')],
  ['a result that shares lists', repeatedly('["a"]', '[v, v]')],
  ['a result that shares maps', repeatedly('{}', '{"a": v, "b": v}')],
  ['a result that repeats text', 'rows.map(row, text)'],
  ['comparing shared structure', `${repeatedly('[1]', '[v, v]')} == ${repeatedly('[1]', '[v, v]')}`],
  ['flattening shared structure', `${repeatedly('[]', '[v, v]')}.flatten(50)`],
  ['a replacement that multiplies', 'text.replace("a", text)'],
  ['a separator that multiplies', 'text.split("").join(text)'],
  ['padding', '"".padStart(1e12, "0")'],
  ['deep equality in a loop', 'rows.all(row, rows == twin)'],
  ['discarded failures', 'rows.exists(a, rows.exists(b, b.missing))'],
  ['a search that restarts', 'text.extractAll("a*b|a")'],
  ['compiling patterns in a loop', 'rows.all(row, !"".matches("x{1000}" + row.name))'],
  ['an operator that would overlook a failure', 'size(range(1e9)) > 0 || true'],
])('%s runs out of budget', (_name, source) => {
  expect(() => evaluate(source)).toThrow(overBudget);
});

test.each([
  'rows.map(row, {"id": row.id, "total": row.price * 2, "name": row.name.upper()})',
  'rows.map(r, {"a": r.id, "b": r.name, "c": r.price, "d": r.id, "e": r.name, "f": r.price, "g": r.price * 2})',
  'rows.filter(row, row.name.matches("^row[0-9]+$"))',
  'rows.map(row, round(row.price * 1.1, 2))',
  'rows.map(row, row.name).distinct()',
  'rows.sortBy(row, row.name)',
  'range(100000).map(n, {"name": "n" + string(n)})',
])('honest work passes: %s', (source) => {
  expect(evaluate(source)).toHaveLength(100_000);
});

test('a pattern that would backtrack is answered', () => {
  expect(evaluate('(text + "!").matches("^(a+)+$")')).toBe(false);
});

test('the fields of a map share one budget, and each evaluation has its own', () => {
  const field = 'size(range(600000))';
  const one = compileMap({ a: field }, []);
  expect(() => compileMap({ a: field, b: field }, [])({})).toThrow(overBudget);
  expect([one({}), one({})]).toEqual([{ a: 600_000 }, { a: 600_000 }]);
});
