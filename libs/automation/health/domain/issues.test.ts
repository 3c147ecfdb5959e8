import { expect, it } from 'vitest';
import { issuesOf } from './issues.js';

it('advises a resync for a start that the source cannot make, which a resume would only try again', () => {
  const lastError = { code: 'start_unsupported', message: 'It keeps no older changes.' };
  const drive = { automation: 'orders', drive: 'main', phase: 'blocked', lastError, overdueSeconds: null };
  const [{ remedy }] = issuesOf([{ ...drive, dead: 0, uncertain: 0 }], []);
  expect(remedy).toContain('pawl resync orders');
  expect(remedy).not.toContain('pawl resume');
});
