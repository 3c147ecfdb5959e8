import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Roster } from './roster.js';

export type LockAttempt = { release: () => void } | { holder: number };

/**
 * Takes a lock that a killed holder gives up by dying. A contender signs in before it looks for
 * others, so two can never both win; when both withdraw, a random pause separates them.
 */
export async function tryLock(dir: string): Promise<LockAttempt> {
  const roster = new Roster(dir);
  const name = randomUUID();
  for (let attempt = 1; ; attempt++) {
    const release = roster.add({ name, pid: process.pid });
    const rival = roster.living().find((entry) => entry.name !== name);
    if (!rival) return { release };
    release();
    if (attempt === 6) return { holder: rival.pid };
    await delay(randomInt(10, 100));
  }
}
