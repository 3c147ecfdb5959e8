import { checkCommitOrder, checkComplete, checkFinalRows } from '../checks/tables.js';
import { Producer } from './producer.js';
import { tableSink, threadSync } from './syncs.js';

/** `commits` has what each transaction left of each row, in the order that the row's lock gave them, and a null id for each statement. */
const TABLES = `
  create table accounts (id int primary key, n int not null, bad boolean check (not bad));
  create table journal (n int primary key);
  create table commits (seq bigserial, id int, xid xid8, n int);
  create function note_commit() returns trigger language plpgsql as $$ begin
    insert into commits (id, xid, n) values (coalesce(new.id, old.id), pg_current_xact_id(), new.n);
    return null;
  end $$;
  create trigger note_commit after insert or update or delete on accounts for each row execute function note_commit();
  create trigger note_write after insert or update or delete on accounts execute function note_commit()`;

/** Keyed upserts and deletes into `accounts`. A later change hides a lost one there, so `journal` gets a row for each. */
export async function tables(context) {
  const { rig, events } = context;
  const producer = new Producer(context, 'changes', {
    total: events,
    records: 5000,
    lanes: 4,
    deletes: 0.1,
    bad: 0.0005,
  });
  await rig.sql(TABLES);
  return {
    documents: [
      { kind: 'thread', name: 'changes' },
      threadSync('accounts', 'changes', tableSink('accounts')),
      threadSync('journal', 'changes', tableSink('journal', 'n'), {
        transform: { map: { n: 'int(item.id)' }, on_delete: 'map' },
      }),
    ],
    run: () => producer.run(),
    async check() {
      const { acked } = producer;
      const journal = await rig.sql('select n from journal');
      const commits = await rig.sql(`
        select id, n, xid::text::float8 from commits where seq in (select max(seq) from commits group by id, xid) order by seq`);
      const confirmations = await rig.ownSql(`select xid::text::float8 from witness.deliveries
        where automation = (select id from pawl.automations where name = 'accounts')`);
      const dead = await rig.api.ledger('accounts', 'dead,discarded');
      return {
        counts: { table_events: acked.length },
        violations: [
          ...checkComplete(acked, new Set(journal.map(({ n }) => n))),
          ...checkFinalRows(acked, await rig.sql('select id, n from accounts'), dead),
          ...checkCommitOrder(commits, confirmations),
        ],
      };
    },
  };
}
