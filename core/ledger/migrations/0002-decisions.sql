-- A decision's later records change its status. `origin` is 'agent', 'person', or 'repository' for one that was read there.
create table decisions (
  serial bigint generated always as identity,
  build text not null references builds,
  key text not null,
  position integer not null,
  origin text not null,
  record json not null,
  primary key (build, key, position)
);

create function refuse_change() returns trigger language plpgsql as $$
begin
  raise exception 'The decision log is append-only: add a record instead.';
end $$;
create trigger append_only before update or delete on decisions for each row execute function refuse_change();

-- `gist` is the question as code compares it.
create table precedents (
  id bigint generated always as identity primary key,
  repository text not null,
  build text not null references builds,
  key text not null,
  gist text not null,
  question text not null,
  choice text not null,
  reason text not null,
  by_person boolean not null,
  unique (build, key)
);
create index on precedents (repository);
