import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { requestPath } from './request-path.js';

const base = new URL('http://127.0.0.1/api/v1?key=1');

it('never gives a path that resolves outside the base, or that a request line cannot carry', async () => {
  const parts = fc.constantFrom(
    '.',
    '..',
    '/',
    '//',
    '\\',
    '%2e',
    '%2F',
    '?',
    '#',
    '@',
    'a',
    ' ',
    '\t',
    '\n',
    'é',
    '\ud800',
    ';',
  );
  await fc.assert(
    fc.property(fc.array(parts), (list) => {
      const path = requestPath(base, list.join(''));
      if (path === null) return;
      expect(path).toMatch(/^[\x21-\x7e]+$/);
      expect(new URL(path, base).href).toMatch(/^http:\/\/127\.0\.0\.1\/api\/v1[/?]/);
    }),
    { numRuns: 3000 },
  );
});

it.each([
  ['', '/api/v1?key=1'],
  ['users/a.b', '/api/v1/users/a.b?key=1'],
  ['/users?up=../..', '/api/v1/users?key=1&up=../..'],
  ['/users/%2E%2e/x', null],
])('joins %j as %j', (path, expected) => {
  expect(requestPath(base, path)).toBe(expected);
});
