import { ForwardMigration } from '../forward-migration.js';

export class Workflows0000000000003 extends ForwardMigration {
  protected readonly sql = `
    create table pawl.resource_uses (
      user_id uuid not null references pawl.resources (id) on delete cascade,
      collection text not null,
      name text not null,
      rank integer not null,
      primary key (user_id, collection, name)
    );
    create index on pawl.resource_uses (collection, name);

    create table pawl.record_heads (
      model_id uuid not null references pawl.resources (id) on delete cascade,
      name text collate "C" not null,
      version integer not null,
      primary key (model_id, name)
    ) with (fillfactor = 80);

    create table pawl.records (
      model_id uuid not null references pawl.resources (id) on delete cascade,
      name text collate "C" not null,
      version integer not null,
      id uuid not null default gen_random_uuid(),
      attributes text not null,
      run_id uuid,
      step text,
      created_at timestamptz not null default now(),
      replaced_at timestamptz,
      primary key (model_id, name, version)
    );
    create index on pawl.records (replaced_at) where replaced_at is not null;

    create table pawl.prepared (
      id text primary key,
      drive_id uuid not null,
      delivery_key text not null,
      answer text not null,
      created_at timestamptz not null default now()
    );
    create index on pawl.prepared (created_at);

    create table pawl.workflow_revisions (
      workflow_id uuid not null references pawl.resources (id) on delete cascade,
      revision integer not null,
      document text not null,
      primary key (workflow_id, revision)
    );

    create table pawl.runs (
      id uuid primary key,
      number bigint generated always as identity unique,
      workflow_id uuid not null references pawl.resources (id) on delete cascade,
      revision integer not null,
      principal text not null,
      request_id text,
      fingerprint text,
      parent_id uuid,
      status text not null default 'running',
      seq integer not null default 1,
      bytes bigint not null,
      started_at timestamptz not null,
      finished_at timestamptz
    ) with (fillfactor = 80);
    create index on pawl.runs (workflow_id, number);
    create index on pawl.runs (parent_id) where parent_id is not null;
    create unique index on pawl.runs (workflow_id, request_id) where request_id is not null;

    -- A row holds the events of one commit, a line each. Its seq is that of the last.
    create table pawl.run_events (
      run_id uuid not null references pawl.runs on delete cascade,
      seq integer not null,
      events text not null,
      primary key (run_id, seq)
    );

    create table pawl.run_endings (
      run_id uuid not null references pawl.runs on delete cascade,
      seq integer not null,
      position bigint,
      ended_at timestamptz not null default now(),
      primary key (run_id, seq)
    );
    create index on pawl.run_endings (position);
    create index on pawl.run_endings (ended_at);
    create sequence pawl.run_ending_positions;

    create table pawl.guard_locks (
      key text primary key,
      run_id uuid,
      step text not null,
      iteration integer not null,
      changed_at timestamptz not null default now()
    );
    create index on pawl.guard_locks (run_id, step, iteration) where run_id is not null;
  `;
}
