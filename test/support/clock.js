/**
 * Replaces the clock of Pawl's database, which every deadline goes by, with one that is ahead by `clock.setting`, for
 * sessions that begin afterwards. Functions of the same name come first in the search path, so the product needs no
 * switch for it.
 */
export async function installClock(ownSql) {
  const shifted = (name) =>
    `create function clock.${name}() returns timestamptz language sql stable
       as 'select pg_catalog.${name}() + shift from clock.setting';`;
  const [{ name }] = await ownSql('select current_database() as name');
  await ownSql(`
    create schema clock;
    create table clock.setting as select interval '0' as shift;
    ${shifted('now')} ${shifted('clock_timestamp')}
    alter database "${name}" set search_path = clock, pg_catalog, public`);
}

/** Answers with a function that sets the clock of a running system. */
export async function injectClock(system) {
  await installClock((text) => system.ownSql(text));
  await system.killStandard();
  await system.revive();
  return (instant) =>
    system.ownSql('update clock.setting set shift = $1::timestamptz - pg_catalog.now()', [instant]);
}
