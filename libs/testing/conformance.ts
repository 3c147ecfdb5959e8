/** One check of a contract. It throws if the port breaks it, so any test runner can run it. */
export interface ConformanceCase {
  name: string;
  run(): Promise<void>;
}

/** Runs each check against a fixture of its own. */
export function casesOf<Fixture extends { close(): Promise<void> }>(
  setUp: () => Promise<Fixture>,
  checks: Record<string, (fixture: Fixture) => Promise<void>>,
): ConformanceCase[] {
  return Object.entries(checks).map(([name, check]) => ({
    name,
    async run() {
      const fixture = await setUp();
      await check(fixture).finally(() => fixture.close());
    },
  }));
}
