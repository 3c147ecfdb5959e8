const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
export const DURATION = /^(\d{1,9}(?:\.\d{1,3})?)(ms|s|m|h|d)$/;
const LONGEST_MS = 36_500 * UNIT_MS.d;

export const durationSchema = { type: 'string', format: 'pawl-duration' } as const;

/** Milliseconds, or NaN for text that is no duration. */
export function parseDuration(text: string): number {
  const match = DURATION.exec(text);
  return match ? Math.round(Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS]) : NaN;
}

export function isDuration(text: string): boolean {
  const ms = parseDuration(text);
  return ms > 0 && ms <= LONGEST_MS;
}
