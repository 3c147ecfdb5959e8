import { describe, expect, it, vi } from 'vitest';
import type { CommandAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import { control } from './control.js';

const PENDING: CommandAnswer = { request_id: 'r1', generation: null, state: 'pending', outcome: null };
const unreachable = new Problem(503, 'server_unreachable', 'Cannot reach Pawl.');
const inDoubt = (code: string) => ({
  code,
  details: { request_id: 'r1', hint: expect.stringContaining('--request-id r1') },
});

describe('a command that fails', () => {
  it.each([
    new Problem(504, 'no_answer', 'The connection broke.'),
    new Problem(502, 'unexpected_answer', 'A proxy answered.'),
    new Problem(503, 'unavailable', 'Postgres is down.'),
  ])('gives its request id after $code, since it may be stored', async (problem) => {
    await expect(control(() => Promise.reject(problem), 'r1')).rejects.toMatchObject(inDoubt(problem.code));
  });

  it('gives its request id when the server goes away while it is pending', async () => {
    const send = vi.fn().mockResolvedValueOnce(PENDING).mockRejectedValue(unreachable);
    await expect(control(send, 'r1')).rejects.toMatchObject(inDoubt('server_unreachable'));
  });

  it('gives its request id when the wait is interrupted', async () => {
    const stop = new AbortController();
    const waiting = control(() => new Promise(() => {}), 'r1', stop.signal);
    stop.abort();
    await expect(waiting).rejects.toMatchObject(inDoubt('interrupted'));
  });

  it.each([unreachable, new Problem(409, 'request_conflict', 'That id is taken.')])(
    'is in no doubt after $code',
    async (problem) => {
      await expect(control(() => Promise.reject(problem), 'r1')).rejects.toBe(problem);
    },
  );
});
