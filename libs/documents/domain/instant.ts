const INSTANT = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i;

export const INSTANT_ADVICE = 'instant with its offset, such as 2026-01-31T09:00:00Z';

/** Epoch milliseconds, or NaN. Text without an offset is refused, since it would be read in the host's zone. */
export function parseInstant(text: string): number {
  const day = INSTANT.exec(text)?.[1];
  // Date.parse would read 30 February as a day in March.
  return day && new Date(Date.parse(day) || 0).toISOString().startsWith(day) ? Date.parse(text) : NaN;
}
