import { durationSchema, parseDuration } from '#documents/domain/duration';
import type { Finding } from '#documents/domain/finding';
import { INSTANT_ADVICE, parseInstant } from '#documents/domain/instant';
import { closedObject, nameSchema } from '#documents/domain/schema';
import { messageOf, quote, suggest } from '#documents/domain/wording';
import type { Cadence, Schedule } from '#plugin/schedule';
import { zonedCron } from './zoned-cron.js';

/** The first occurrence after an instant; Infinity if there is none. */
export type Next = (after: number) => number;

const FORMS = ['interval', 'ticker', 'cron', 'once'] as const;

const cadenceProperties = {
  interval: { ...durationSchema, description: 'Counts from the end of the previous firing.' },
  ticker: {
    ...durationSchema,
    description: 'Keeps a fixed grid, counted from midnight UTC of 1 January 1970.',
  },
  cron: { type: 'string', maxLength: 1000, description: 'Five fields, or six with seconds first.' },
  once: { type: 'string', description: `An ${INSTANT_ADVICE}.` },
  timezone: { type: 'string', description: 'For cron: such as Europe/Berlin. UTC by default.' },
};

export const cadenceSchema = closedObject(cadenceProperties);

export const schedulesSchema = {
  type: 'array',
  maxItems: 100,
  items: closedObject(
    {
      name: nameSchema,
      ...cadenceProperties,
      catch_up: {
        enum: ['latest', 'all', 'none'],
        description: 'Which missed occurrences fire. The latest by default.',
      },
      payload: { type: 'object', description: 'What each firing carries.' },
    },
    ['name'],
  ),
};

export function compileCadence({ interval, ticker, cron, once, timezone = 'UTC' }: Cadence): Next {
  if (cron !== undefined) {
    const next = zonedCron(cron.trim(), timezone);
    return (after) => next(after) ?? Infinity;
  }
  if (once !== undefined) {
    const at = parseInstant(once);
    return (after) => (at > after ? at : Infinity);
  }
  const period = parseDuration(interval ?? ticker!);
  return interval ? (after) => after + period : (after) => (Math.floor(after / period) + 1) * period;
}

/** Changes whenever the occurrences would, and not when a duration or an instant is only written another way. */
export function cadenceIdentity({ interval, ticker, cron, once, timezone = 'UTC' }: Cadence): string {
  if (cron !== undefined) return `cron ${cron.trim().split(/\s+/).join(' ')} ${timezone}`;
  if (once !== undefined) return `once ${parseInstant(once)}`;
  return interval ? `interval ${parseDuration(interval)}` : `ticker ${parseDuration(ticker!)}`;
}

export function checkCadence(cadence: Cadence): Finding[] {
  const refuse = (key: string | null, message: string) => [
    { path: key ? [key] : [], code: 'invalid_value', message },
  ];
  const { cron, once, timezone } = cadence;
  if (FORMS.filter((form) => form in cadence).length !== 1) {
    return refuse(null, `needs exactly one of ${FORMS.join(', ')}`);
  }
  if (once !== undefined && Number.isNaN(parseInstant(once)))
    return refuse('once', `must be an ${INSTANT_ADVICE}`);
  try {
    zonedCron('* * * * *', timezone ?? 'UTC');
  } catch {
    const advice = suggest(timezone!, Intl.supportedValuesOf('timeZone'));
    return refuse('timezone', `unknown time zone ${quote(timezone!)}; ${advice}`);
  }
  if (cron === undefined) {
    const message = 'has no effect without cron, which is the cadence for a local time of day';
    return timezone === undefined
      ? []
      : [{ path: ['timezone'], code: 'invalid_value', message, warning: true }];
  }
  if (!/^(@\w+|[^\s:]+(\s+[^\s:]+){4,5})$/.test(cron.trim())) {
    return refuse('cron', 'must have five fields, or six with seconds first, such as "30 2 * * *"');
  }
  try {
    return compileCadence(cadence)(0) === Infinity ? refuse('cron', 'matches no date') : [];
  } catch (error) {
    return refuse('cron', messageOf(error).replace(/^CronPattern: /, ''));
  }
}

/** The next firings of all the schedules together, earliest first. */
export function nextFirings(schedules: readonly Schedule[], after: number, count: number) {
  const firings = schedules.flatMap((schedule) => {
    const next = compileCadence(schedule);
    const instants: number[] = [];
    for (let at = next(after); at < Infinity && instants.length < count; at = next(at)) instants.push(at);
    return instants.map((at) => ({ schedule: schedule.name, at }));
  });
  return firings
    .sort((a, b) => a.at - b.at)
    .slice(0, count)
    .map(({ schedule, at }) => ({ schedule, due_at: new Date(at).toISOString() }));
}
