import type { Catalog } from '#plugin/catalog';
import type { Threads } from '#threads/threads';
import type { Automation } from '../commands/domain/automation.js';
import { blueprintOf } from '../kinds/domain/blueprint.js';
import type { TimerCursor } from '../timers/domain/timer.js';
import { type Drive, MAIN_DRIVE } from './domain/drive.js';

/** The items that a drive has yet to pass. Null if its source cannot tell, is down, or its plugin is missing. */
export async function lagOf(
  threads: Threads,
  catalog: Catalog,
  automation: Automation,
  { name, cursor, ahead }: Pick<Drive, 'name' | 'cursor' | 'ahead'>,
): Promise<number | null> {
  const ask = async () => {
    if (name !== MAIN_DRIVE) return (cursor as Partial<TimerCursor> | null)?.pending?.length;
    const { port, config } = blueprintOf(catalog, automation.document).source;
    return port.lag?.(config, cursor, { ...threads.context, principal: automation.subject });
  };
  const lag = threads.bus.connected ? await ask().catch(() => null) : null;
  return typeof lag === 'number' ? Math.max(Math.sign(lag), lag - ahead.length) : null;
}
