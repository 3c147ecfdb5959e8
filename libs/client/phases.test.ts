import { expect, it } from 'vitest';
import { phaseOf } from './phases.js';

it.each([
  [['paused', 'paused'], 'paused'],
  [['active', 'paused'], 'active'],
  [['paused', 'degraded', 'blocked'], 'blocked'],
])('calls an automation whose drives are %j %s', (phases, expected) => {
  expect(phaseOf({ drives: phases.map((phase) => ({ phase })) })).toBe(expected);
});
