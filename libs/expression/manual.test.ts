import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compileExpression, compileMap, compileTemplate, ExpressionError, type Evaluate } from './compile.js';
import { parseJson, stringifyJson, type JsonObject } from './json.js';

const manual = readFileSync(new URL('../../docs/expressions.md', import.meta.url), 'utf8');
const [scopeBlock, ...blocks] = [...manual.matchAll(/^```(.*)\n([^]*?)\n```$/gm)];
const scope = parseJson(scopeBlock![2]!) as JsonObject;
const variables = Object.keys(scope);

const compilers: Record<string, (source: string) => Evaluate> = {
  cel: (source) => compileExpression(source, variables),
  'cel-map': (source) => compileMap(parseJson(source), variables),
  'cel-template': (source) => compileTemplate(source, variables),
};

const examples = blocks.flatMap(([, language, body]) =>
  body!.split('\n').map((line) => {
    const [source, expected] = line.split(' → ').map((part) => part.trim());
    return { language: language!, source: source!, expected };
  }),
);

test.each(examples)('the manual is right about $source', ({ language, source, expected }) => {
  let outcome: string;
  try {
    outcome = stringifyJson(compilers[language]!(source)(scope));
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    outcome = error.code;
  }
  expect(outcome).toBe(expected);
});
