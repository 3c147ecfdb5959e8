import { expect, it } from 'vitest';
import { readServiceLine } from '#local/log-lines';
import { reportView } from './dev.js';

it("shows the control characters in a service's warning as escapes", () => {
  const { text, level } = readServiceLine(JSON.stringify({ level: 'warn', msg: 'Failed', key: '\u001b[2J' }));
  expect(reportView(text, level)).toContain('Failed key=\\u001b[2J');
});
