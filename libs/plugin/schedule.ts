import type { JsonObject } from '#expression/json';

/** Exactly one of the four, and for `cron` a time zone. */
export type Cadence = { interval?: string; ticker?: string; cron?: string; once?: string; timezone?: string };

export type Schedule = Cadence & {
  name: string;
  catch_up?: 'latest' | 'all' | 'none';
  payload?: JsonObject;
};
