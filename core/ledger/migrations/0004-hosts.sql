-- A host is a Nightyard home with a worker. It is named by its task queue.
create table hosts (
  queue text primary key,
  body json not null,
  seen_at timestamptz not null,
  -- It has reported without a gap since then.
  steady_since timestamptz not null,
  silent_after interval not null,
  lost_after interval not null
);

-- The epoch rises with each move, and whatever a host writes for a build names the epoch that it works under.
create table placements (
  build text primary key references builds,
  host text not null,
  epoch integer not null
);

-- Git packs, in parts. Each holds what its commit adds to the base and to the packs before it.
create table packs (
  serial bigint generated always as identity,
  build text not null references builds,
  commit text not null,
  part integer not null,
  bytes bytea not null,
  primary key (build, commit, part)
);

create table workspaces (
  build text not null references builds,
  name text not null,
  body jsonb not null,
  epoch integer not null,
  state text not null default 'kept' check (state in ('kept', 'touched', 'lost')),
  primary key (build, name)
);

alter table ledger add column daily_cap bigint;
create index on calls (started_at);
