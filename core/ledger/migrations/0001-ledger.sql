-- Content is `json`, not `jsonb`, because models and commands write \u0000. Money is in billionths of a dollar.

create table ledger (id text not null);
insert into ledger select substr(md5(random()::text || clock_timestamp()::text), 1, 12);

create table builds (
  id text primary key,
  goal text not null,
  repository json not null,
  input json not null,
  -- The workflow's own view, copied here by its journal. `revision` keeps a late write from undoing a newer one.
  headline json not null,
  revision integer not null default 0,
  state text not null default 'running',
  settings integer not null default 1,
  created_at timestamptz not null default now()
);

create table settings (
  build text not null references builds,
  number integer not null,
  body json not null,
  primary key (build, number)
);

create table tasks (
  build text not null references builds,
  id text not null,
  position integer not null,
  body json not null,
  primary key (build, id)
);

create table cards (
  serial bigint generated always as identity,
  build text not null references builds,
  id text not null,
  state text not null,
  body json not null,
  primary key (build, id)
);

create table events (
  serial bigint generated always as identity,
  build text not null references builds,
  key text not null,
  kind text not null,
  task text,
  text text not null,
  at timestamptz not null default clock_timestamp(),
  primary key (build, key)
);
create index on events (build, kind);
create index on events (build, serial);

create table documents (
  serial bigint generated always as identity,
  build text not null references builds,
  key text not null,
  kind text not null,
  body json not null,
  primary key (build, key)
);
create index on documents (build, kind);

create table messages (
  serial bigint generated always as identity,
  build text not null references builds,
  run text not null,
  key text not null,
  role text not null,
  task text,
  body json not null,
  primary key (build, run, key)
);

create table steps (
  build text not null references builds,
  id text not null,
  claim integer not null default 1,
  result json,
  primary key (build, id)
);

create table accounts (
  id text primary key,
  cap bigint not null,
  -- Settled and unconfirmed calls; then calls in flight.
  spent bigint not null default 0,
  reserved bigint not null default 0
);

create table calls (
  id bigint generated always as identity primary key,
  build text not null references builds,
  step text not null,
  round integer not null,
  run text not null,
  role text not null,
  task text,
  model text not null,
  accounts text[] not null,
  state text not null default 'reserved' check (state in ('reserved', 'settled', 'released', 'unconfirmed')),
  -- What is reserved while the call is in flight, and what it cost after that.
  amount bigint not null,
  output_limit integer not null,
  price json not null,
  input_tokens bigint not null default 0,
  cached_tokens bigint not null default 0,
  cache_write_tokens bigint not null default 0,
  output_tokens bigint not null default 0,
  problem text,
  started_at timestamptz not null default clock_timestamp(),
  ended_at timestamptz
);
create index on calls (build, step);

create table reviews (
  serial bigint generated always as identity primary key,
  build text not null references builds,
  task text not null,
  attempt integer not null,
  kind text not null,
  role text not null,
  model text,
  verdict text not null,
  critical integer not null,
  major integer not null,
  minor integer not null,
  confidence text,
  escalated boolean not null,
  duration_ms bigint not null,
  commit text not null,
  issues json not null,
  feedback text not null
);
create index on reviews (build, task);

create table disputes (
  serial bigint generated always as identity primary key,
  build text not null references builds,
  task text not null,
  implementer text not null,
  panel text not null
);

create table check_runs (
  serial bigint generated always as identity primary key,
  build text not null references builds,
  tree text not null,
  command text not null,
  fresh boolean not null,
  outcome text not null,
  exit_code integer,
  duration_ms bigint not null,
  failures json not null,
  output text not null
);
create index on check_runs (build, tree);
