-- A label whose issues are queued. `state` is what the last poll left for the next.
create table watches (
  id text primary key,
  repo text not null,
  source json not null,
  -- The task queue of the host that has the watch's keys.
  host text not null,
  request json not null,
  every_ms bigint not null,
  state json not null default '{}',
  added_at timestamptz not null default now()
);

create table watched_issues (
  watch text not null references watches on delete cascade,
  key text not null,
  -- The item, and so the build, of the issue's latest labelling.
  item text,
  body json not null,
  primary key (watch, key)
);
create index on watched_issues (item);
