import { expect, it } from 'vitest';
import { breachesOf } from './import-rules.js';

it.each([
  [{ 'libs/a/x.ts': ['libs/a/y.ts'], 'libs/a/y.ts': ['libs/a/x.ts'] }, 'cycle: libs/a/x.ts'],
  [
    { 'libs/a/x.ts': ['libs/b/x.ts'], 'libs/b/x.ts': [], 'libs/b/y.ts': ['libs/a/x.ts'] },
    'cycle: libs/a → libs/b',
  ],
  [{ 'libs/a/domain/x.ts': ['libs/a/y.ts'], 'libs/a/y.ts': ['pg'] }, 'libs/a/y.ts → pg'],
  [{ 'apps/a/x.ts': ['apps/b/x.ts'], 'apps/b/x.ts': [] }, 'belongs to an app'],
  [{ 'apps/console/x.tsx': ['libs/bus/x.ts'], 'libs/bus/x.ts': [] }, 'may use only the client'],
  [
    { 'libs/client/x.ts': ['libs/expression/json.ts'], 'libs/expression/json.ts': ['libs/expression/y.ts'] },
    'the console lacks: libs/client/x.ts → libs/expression/json.ts → libs/expression/y.ts',
  ],
])('reports %j', (graph, breach) => {
  expect(breachesOf(new Map(Object.entries(graph)))).toEqual([expect.stringContaining(breach)]);
});
