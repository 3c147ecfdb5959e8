import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/*
 * Every label has a few fixed values. None holds the name of an automation or anything else that users choose: that
 * would grow without bound, and `/metrics` takes no token.
 */

export const registry = new Registry();

const registers = [registry];
const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

export function counter<Label extends string>(
  name: string,
  help: string,
  ...labelNames: Label[]
): Counter<Label> {
  return new Counter({ name, help, labelNames, registers });
}

export function histogram<Label extends string>(
  name: string,
  help: string,
  ...labelNames: Label[]
): Histogram<Label> {
  return new Histogram({ name, help, labelNames, buckets: SECONDS, registers });
}

/** By the value of its one label, or a number if it has none. */
export type Reading = number | Record<string, number>;

/** However often anyone asks, the database is asked only this often. */
const FRESH_MS = 1000;
const READ_MS = 5000;

/** Gauges that are read together when scraped. While that fails they have no value, rather than an old one. */
export function gauges<Name extends string>(
  declared: Record<Name, { help: string; label?: string }>,
  read: () => Promise<Record<Name, Reading>> | Record<Name, Reading>,
): void {
  let last: { at: number; values: Promise<Record<Name, Reading> | null> } | undefined;
  const current = () => {
    if (!last || performance.now() - last.at > FRESH_MS) {
      const late = new Promise<null>((resolve) => setTimeout(resolve, READ_MS, null).unref());
      last = {
        at: performance.now(),
        values: Promise.race([Promise.resolve().then(read), late]).catch(() => null),
      };
    }
    return last.values;
  };
  for (const name of Object.keys(declared) as Name[]) {
    const { help, label } = declared[name];
    const gauge: Gauge = new Gauge({
      name,
      help,
      labelNames: label ? [label] : [],
      registers,
      async collect() {
        const reading = (await current())?.[name];
        gauge.reset();
        if (typeof reading === 'number') gauge.set(reading);
        else if (reading)
          for (const [value, count] of Object.entries(reading)) gauge.set({ [label!]: value }, count);
        else gauge.remove({});
      },
    });
  }
}

export const fencedCommits = counter(
  'pawl_fenced_commits_total',
  'Turns that a command, a person or another worker overtook.',
  'role',
);
