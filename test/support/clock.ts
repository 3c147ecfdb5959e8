/**
 * Replaces the clock of Pawl's database, which every deadline goes by, with one that the test sets. Functions of the
 * same name come first in the search path, so the product needs no switch for it.
 */
export async function injectClock(system) {
  const shifted = (name) =>
    `create function clock.${name}() returns timestamptz language sql stable
       as 'select pg_catalog.${name}() + shift from clock.setting';`;
  const [{ name }] = await system.ownSql('select current_database() as name');
  await system.ownSql(`
    create schema clock;
    create table clock.setting as select interval '0' as shift;
    ${shifted('now')} ${shifted('clock_timestamp')}
    alter database "${name}" set search_path = clock, pg_catalog, public`);
  await Promise.all(
    [system.intake, system.dispatcher, system.sink, ...system.workers].map((each) => each.kill()),
  );
  await system.revive();
  return (instant) =>
    system.ownSql('update clock.setting set shift = $1::timestamptz - pg_catalog.now()', [instant]);
}
