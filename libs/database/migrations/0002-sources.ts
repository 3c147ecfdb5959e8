import { ForwardMigration } from '../forward-migration.js';

export class Sources0000000000002 extends ForwardMigration {
  protected readonly sql = `
    alter table pawl.drives add pull_at timestamptz, add traceparent text, add pass bigint not null default 0;
    alter table pawl.ledger add parts text, add created_at timestamptz not null default now();
    alter table pawl.receipts add pass bigint not null default 0, add expected_at bigint;
    create index receipts_by_destination on pawl.receipts (hashtextextended(receipt_set::text || destination, 0))
      where destination <> 'null';

    create table pawl.fingerprints (
      drive_id uuid not null,
      record text collate "C" not null,
      fingerprint text not null,
      primary key (drive_id, record)
    );

    create table pawl.retired_sources (
      id uuid primary key default gen_random_uuid(),
      reader text not null,
      source text not null,
      connections json not null,
      retired_at timestamptz not null default now()
    );

    drop index pawl.slots_coalesce_idx;
    create index on pawl.slots (role, coalesce(held_until, due_at));
  `;
}
