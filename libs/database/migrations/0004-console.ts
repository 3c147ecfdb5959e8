import { ForwardMigration } from '../forward-migration.js';

/**
 * What differs between errors of one cause: all from a quoted value, an answer's body or a key's value on, and words
 * with digits. Removing it adds about 10 µs to the writing of a failed item.
 */
const VALUES = String.raw`(?:: [{[<\\]|=\().*|\w*\d\w*`;

export class Console0000000000004 extends ForwardMigration {
  protected readonly sql = `
    create function pawl.cause_of(error text) returns text language sql immutable parallel safe
      return to_hex(hashtextextended(
        split_part(split_part(error, '"code":"', 2), '"', 1) || regexp_replace(left(error, 400) collate "C", '${VALUES}', '', 'g'), 0));

    alter table pawl.ledger add cause text collate "C" generated always as (
      case when expires_at is null then pawl.cause_of(coalesce(error, reason, '')) end) stored;
    -- Only a query that names a cause can use it, so it tempts the planner in no other.
    create index ledger_by_cause on pawl.ledger (drive_id, state, cause, position) where cause is not null;

    -- What an automation's last sample saw, and the end of the last period in which it delivered anything.
    create table pawl.activity_marks (
      automation_id uuid primary key references pawl.automations on delete cascade,
      delivered bigint not null,
      place text,
      lag bigint,
      measured_at timestamptz,
      delivered_in bigint
    ) with (fillfactor = 50);
    insert into pawl.activity_marks select automation_id, sum(delivered) from pawl.drives group by 1;

    -- A period in which nothing was delivered and the lag stood still has no row. Both are in epoch seconds.
    create table pawl.activity (
      automation_id uuid not null,
      period integer not null,
      ends bigint not null,
      delivered bigint not null,
      lag_before bigint,
      lag bigint,
      expires_at timestamptz not null,
      primary key (automation_id, period, ends)
    );
    create index on pawl.activity (expires_at);
  `;
}
