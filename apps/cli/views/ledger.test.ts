import { describe, expect, it } from 'vitest';
import type { LedgerEntry } from '#client/answers';
import { ledgerCausesView, entriesView, entryView, nextStepsView } from './ledger.js';

function dead(key: string, message: string): LedgerEntry {
  return {
    item_key: key,
    delivery_key: key,
    drive: 'main',
    state: 'dead',
    reason: null,
    op: 'upsert',
    attempts: 1,
    next_attempt_at: null,
    updated_at: '2026-01-01T00:00:00Z',
    expires_at: null,
    error: { code: 'refused', message },
    payload: null,
  };
}

describe('the ledger as text', () => {
  it('sums causes that differ only in numbers or keys, commonest first', () => {
    const causes = ledgerCausesView([dead('a', 'no country'), dead('b', 'b is -5'), dead('c', 'c is -71')]);
    expect(causes).toEqual([
      expect.stringMatching(/2 dead.*b is -5/),
      expect.stringMatching(/1 dead.*no country/),
    ]);
  });

  it('lets no control sequence of a key or an error through', () => {
    const entry = dead('\u001b]0;title\u0007', '\u001b[2J\u009b2J\r\n\u202e');
    const views = [
      entriesView([entry], 0),
      entryView(entry, 0),
      ledgerCausesView([entry]),
      nextStepsView('s', [entry], true),
    ];
    for (const sequence of ['\u001b]', '\u001b[2J', '\u0007', '\u009b', '\r', '\n', '\u202e']) {
      expect(views.flat().join('')).not.toContain(sequence);
    }
  });

  it('quotes a key in the commands that it suggests', () => {
    expect(nextStepsView('s', [dead(`$(x) it's`, 'no')], true).join('\n')).toContain(`--key '$(x) it'\\''s'`);
  });
});
