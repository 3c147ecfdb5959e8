import { type DataSource, MigrationExecutor } from 'typeorm';
import { Engine0000000000001 } from './migrations/0001-engine.js';
import { Sources0000000000002 } from './migrations/0002-sources.js';
import { Workflows0000000000003 } from './migrations/0003-workflows.js';
import { Console0000000000004 } from './migrations/0004-console.js';

export const MIGRATIONS = [
  Engine0000000000001,
  Sources0000000000002,
  Workflows0000000000003,
  Console0000000000004,
];

export class SchemaTooNew extends Error {}

/** Brings the schema up to date in one transaction, under a lock, so that services may start together. */
export async function migrate(source: DataSource): Promise<void> {
  await source.transaction(async ({ queryRunner }) => {
    const runner = queryRunner!;
    await runner.query(`
      set local lock_timeout = 0;
      set local statement_timeout = 0;
      select pg_advisory_xact_lock(hashtext('pawl.migrations'))`);
    if (!(await runner.hasSchema('pawl'))) await runner.createSchema('pawl');
    const executor = new MigrationExecutor(source, runner);
    const known = new Set(MIGRATIONS.map(({ name }) => name));
    const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !known.has(name));
    if (unknown) {
      throw new SchemaTooNew(
        `The database has a newer schema than this version of Pawl knows (migration ${unknown.name}). Upgrade Pawl.`,
      );
    }
    await executor.executePendingMigrations();
  });
}
