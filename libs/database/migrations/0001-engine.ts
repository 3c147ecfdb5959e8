import { ForwardMigration } from '../forward-migration.js';

/*
 * Whatever users or destinations wrote (documents, keys, payloads, errors) is kept as JSON in `text`
 * columns: `jsonb` and plain text both refuse NUL and lone surrogates, and `jsonb` reorders keys.
 */
const SCHEMA = `
create function pawl.key_hash(key text) returns bytea language sql stable parallel safe
  return substr(sha256(convert_to(key, 'UTF8')), 1, 16);

create table pawl.principals (
  name text primary key,
  operator boolean not null,
  created_at timestamptz not null default now()
);

create table pawl.tokens (
  id uuid primary key default gen_random_uuid(),
  hash text not null unique,
  principal text not null references pawl.principals,
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);

create table pawl.grants (
  resource_id uuid not null,
  principal text not null references pawl.principals,
  rank integer not null,
  primary key (resource_id, principal)
);

-- PL/pgSQL keeps its plans for the session. An SQL function is planned again by every statement that calls it.
create function pawl.rank_of(who text, resource uuid, owner text) returns integer language plpgsql stable as $$
begin
  if who = owner then return 3; end if;
  return case when (select operator from pawl.principals where name = who) then 3
    else coalesce((select rank from pawl.grants where resource_id = resource and principal = who), 0) end;
end $$;

create table pawl.resources (
  collection text not null,
  name text not null,
  id uuid not null unique,
  revision integer not null,
  owner text not null references pawl.principals,
  document text not null,
  sealed text,
  primary key (collection, name)
);

create table pawl.thread_batches (
  thread text not null,
  seq bigint not null,
  events integer not null,
  primary key (thread, seq)
);

create table pawl.thread_id_marks (
  thread_id uuid primary key references pawl.resources (id) on delete cascade,
  seq bigint not null
);

create table pawl.thread_ids (
  thread_id uuid not null,
  expires_at timestamptz not null,
  published boolean not null,
  id text collate "C" not null,
  primary key (thread_id, id)
);
create index on pawl.thread_ids (expires_at);

create unlogged table pawl.connection_rates (
  connection_id uuid primary key,
  next_at timestamptz not null
);

create table pawl.automations (
  id uuid primary key,
  name text not null unique,
  owner text not null references pawl.principals,
  subject text not null references pawl.principals,
  state text not null
);

create view pawl.holdings as
  select collection, name, id, owner from pawl.resources
  union all select 'automations', name, id, owner from pawl.automations;

create table pawl.uses (
  automation_id uuid not null references pawl.automations on delete cascade,
  collection text not null,
  name text not null,
  rank integer not null,
  primary key (automation_id, collection, name),
  foreign key (collection, name) references pawl.resources
);
create index on pawl.uses (collection, name);

create table pawl.command_streams (
  automation text primary key,
  applied_seq bigint not null default 0
);

create table pawl.commands (
  id uuid primary key,
  number bigint generated always as identity,
  automation text not null,
  automation_id uuid,
  principal text not null,
  request_id text not null,
  fingerprint text not null,
  message text not null,
  state text not null default 'pending',
  generation integer,
  events text,
  outcome text,
  created_at timestamptz not null default now(),
  retired boolean not null default false,
  unique (automation, request_id, principal)
);
create unique index on pawl.commands (automation, request_id) where not retired;
create index on pawl.commands (created_at) where state = 'pending';
create index on pawl.commands (created_at);
create index on pawl.commands (automation_id, number);

create table pawl.slots (
  id uuid primary key,
  role text not null,
  epoch bigint not null default 0,
  due_at timestamptz,
  held_until timestamptz
) with (fillfactor = 50);
create index on pawl.slots (coalesce(held_until, due_at));

create table pawl.drives (
  id uuid primary key default gen_random_uuid(),
  automation_id uuid not null references pawl.automations on delete cascade,
  name text not null,
  thread text,
  generation integer not null,
  epoch bigint not null default 0,
  revision bigint not null default 0,
  paused boolean not null default false,
  phase text not null default 'active',
  last_error text,
  failures integer not null default 0,
  suspicion integer not null default 0,
  retry_at timestamptz,
  cursor jsonb,
  ahead text[] not null default '{}',
  salt text not null,
  page_size integer,
  next_position bigint not null default 1,
  retrying integer not null default 0,
  waiting integer not null default 0,
  uncertain integer not null default 0,
  dead integer not null default 0,
  unkeyed integer not null default 0,
  delivered bigint not null default 0,
  receipt_set uuid not null,
  receipts bigint not null default 0,
  has_natural_keys boolean not null default false,
  has_receipted_keys boolean not null default false,
  unique (automation_id, name)
) with (fillfactor = 50);
create index on pawl.drives (thread);

create table pawl.ledger (
  drive_id uuid not null,
  position bigint not null,
  key_hash bytea not null,
  item_key text not null,
  delivery_key text not null,
  op text not null,
  unkeyed boolean not null,
  superseded boolean not null,
  state text not null,
  reason text,
  attempts integer not null,
  next_attempt_at timestamptz,
  ticket text,
  deadline_at timestamptz,
  error text,
  item text,
  updated_at timestamptz not null default now(),
  expires_at timestamptz,
  primary key (drive_id, position)
);
create index ledger_unresolved on pawl.ledger (key_hash, position)
  where state in ('retrying', 'waiting', 'uncertain');
create index ledger_by_key on pawl.ledger (key_hash);
create index ledger_by_state on pawl.ledger (drive_id, state, position);
create index ledger_due on pawl.ledger (drive_id, next_attempt_at) where next_attempt_at is not null;
create index ledger_expiring on pawl.ledger (expires_at) where expires_at is not null;

create table pawl.delivered_keys (
  drive_id uuid not null references pawl.drives on delete cascade,
  hashes bigint[] not null,
  positions bigint[] not null
);
create index on pawl.delivered_keys (drive_id);

create table pawl.receipts (
  receipt_set uuid not null,
  key_hash bytea not null,
  slot text not null default '',
  item_key text not null,
  destination text not null,
  primary key (receipt_set, key_hash, slot)
);

create table pawl.retired_receipts (
  receipt_set uuid primary key,
  retired_at timestamptz not null default now()
);
`;

export class Engine0000000000001 extends ForwardMigration {
  protected readonly sql = SCHEMA;
}
