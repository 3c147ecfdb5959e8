/*
 * Triggers that watch `pawl.drives` without taking part. They note which replica took a drive at which generation, and
 * whether each round's commit came from that replica in that generation. Only a round's commit sets `delivered`.
 */
const WITNESS = `
  create schema witness;
  create table witness.holders (drive uuid primary key, replica text, generation int, commits int);
  create table witness.stale (name text, replica text, holder text, taken_at int, generation int);
  create table witness.deliveries (automation uuid, xid xid8);
  create function witness.taken() returns trigger language plpgsql as $$ begin
    insert into witness.holders as h values (new.id, current_setting('application_name'), new.generation, 0)
    on conflict (drive) do update set replica = excluded.replica, generation = excluded.generation;
    return null;
  end $$;
  create function witness.committed() returns trigger language plpgsql as $$ begin
    insert into witness.deliveries select new.automation_id, pg_current_xact_id() where new.delivered > old.delivered;
    with holder as (update witness.holders set commits = commits + 1 where drive = new.id returning *)
    insert into witness.stale
    select (select name from pawl.automations where id = new.automation_id), current_setting('application_name'),
      replica, generation, new.generation
    from holder where (replica, generation) <> (current_setting('application_name'), new.generation);
    return null;
  end $$;
  create trigger taken after update of epoch on pawl.drives for each row execute function witness.taken();
  create trigger committed after update of delivered on pawl.drives for each row execute function witness.committed()`;

/** The counts that status reports are kept apart from the rows that they count. */
const MISCOUNTED = `
  select a.name, s.state, kept, counted from pawl.drives d join pawl.automations a on a.id = automation_id,
    lateral (values ('retrying', retrying), ('waiting', waiting), ('uncertain', uncertain), ('dead', dead)) s (state, kept),
    lateral (select count(*) as counted from pawl.ledger l where drive_id = d.id and l.state = s.state) n
  where kept <> counted
  union all
  select name, 'receipts', receipts, counted from pawl.drives d,
    lateral (select count(*) as counted from pawl.receipts r where r.receipt_set = d.receipt_set) r
  where receipts <> counted`;

export async function witness({ rig }) {
  await rig.ownSql(WITNESS);
  const found = async (kind, sql) =>
    (await rig.ownSql(sql)).map((row) => ({ kind, detail: JSON.stringify(row) }));
  return {
    documents: [],
    async check() {
      const [{ rounds }] = await rig.ownSql('select sum(commits)::int as rounds from witness.holders');
      return {
        counts: { rounds },
        violations: [
          ...(rounds ? [] : [{ kind: 'blind', detail: 'The triggers on pawl.drives saw no commit.' }]),
          ...(await found('stale_commit', 'table witness.stale')),
          ...(await found('miscounted', MISCOUNTED)),
        ],
      };
    },
  };
}
