-- Each run of a setup command or a check, for `status` while it runs and for `log` afterwards.

create table commands (
  id uuid primary key,
  build text not null references builds,
  workspace text not null,
  task text,
  kind text not null,
  command text not null,
  state text not null,
  exit_code integer,
  started_at timestamptz not null,
  duration_ms bigint not null,
  output text not null,
  -- By the ledger's clock, since a worker's own may be wrong.
  renewed_at timestamptz not null default now()
);
create index on commands (build, workspace, started_at);
create index on commands (build) where state = 'running';
