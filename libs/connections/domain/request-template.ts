import { checkExpression } from '#documents/domain/check-expression';
import type { Finding } from '#documents/domain/finding';
import { quote } from '#documents/domain/wording';
import { compileTemplate, type Scope, under } from '#expression/compile';
import { type Json, type JsonObject, stringifyJson } from '#expression/json';
import { type Outcome, refused } from '#plugin/outcome';
import { checkHeader, isHeaderValue } from './headers.js';
import { requestPath } from './request-path.js';

/** Where a request goes, as a document writes it. Every part may hold expressions. */
export type RequestTemplate = { path: string; query?: JsonObject; headers?: Record<string, string> };

export interface RequestTarget {
  /** With its query, and with the values of expressions encoded. */
  path: string;
  /** With names in lower case. */
  headers: Record<string, string>;
}

export const OUTSIDE_BASE = refused(
  'path_outside_base',
  'The path has a "." or ".." segment, which could leave the connection\'s URL',
);
const EMPTY_SEGMENT = refused(
  'invalid_path',
  'A segment of the path is empty, so the request would reach the level above',
);

export const isUnderBase = (path: string) => requestPath(new URL('http://base'), path) !== null;

/** Stands for an empty value until the path is whole. No encoded value can hold it. */
const EMPTY = '\0';
const escape = (text: string) => encodeURIComponent(text.toWellFormed());
const encode = (text: string) => escape(text) || EMPTY;
const textOf = (value: Json) => (typeof value === 'string' ? value : stringifyJson(value));

export function checkRequestTemplate(template: RequestTemplate, variables: readonly string[]): Finding[] {
  const { path, query = {}, headers = {} } = template;
  const findings = [
    ...checkExpression(['path'], () => compileTemplate(path, variables, { encode })),
    ...checkExpression([], () => compileTemplate({ query, headers }, variables)),
    ...Object.keys(headers).flatMap((name) => checkHeader(name)),
  ];
  const start = path.split('${{', 1).join('');
  if (/^\w+:\/\//.test(start) || !isUnderBase(start === path ? path : `${start}x`)) {
    findings.push({
      path: ['path'],
      code: 'invalid_value',
      message: "must be a path under the connection's URL",
    });
  }
  return findings;
}

/** The result throws an `ExpressionError` that names the part, or answers with a refusal for a value that cannot be sent. */
export function compileRequestTemplate(
  { path: route, query = {}, headers = {} }: RequestTemplate,
  variables: readonly string[],
): (scope: Scope) => RequestTarget | Outcome {
  const pathOf = under(['path'], compileTemplate(route, variables, { encode }));
  const partsOf = compileTemplate({ query, headers }, variables);
  return (scope) => {
    const parts = partsOf(scope) as { query: JsonObject; headers: JsonObject };
    const target: RequestTarget = { path: pathOf(scope) as string, headers: {} };
    for (const [name, value] of Object.entries(parts.headers)) {
      if (value === null) continue;
      const text = (target.headers[name.toLowerCase()] = textOf(value));
      if (!isHeaderValue(text))
        return refused('invalid_header', `Header "${name}" cannot carry ${quote(text)}`);
    }
    if (target.path.split('?', 1)[0]!.split('/').includes(EMPTY)) return EMPTY_SEGMENT;
    target.path = withQuery(target.path.replaceAll(EMPTY, ''), parts.query);
    return target;
  };
}

/** A list repeats its parameter, and null leaves it out. */
export function withQuery(path: string, query: JsonObject): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    (Array.isArray(values) ? values : [values])
      .filter((value) => value !== null)
      .map((value) => `${escape(name)}=${escape(textOf(value))}`),
  );
  return pairs.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${pairs.join('&')}`;
}
