create index on builds ((repository ->> 'location'));

-- A lesson is archived, and never deleted. `key` is that of the write that made it.
create table lessons (
  id bigint generated always as identity primary key,
  repository text not null,
  key text not null,
  global boolean not null default false,
  text text not null,
  category text not null,
  severity text not null,
  tool text,
  paths text[] not null,
  source json not null,
  words tsvector generated always as (to_tsvector('english', translate(text, '/.', '  '))) stored,
  created_at timestamptz not null default now(),
  archived_at timestamptz,
  archived_to text,
  unique (repository, key)
);

create table citations (
  lesson bigint not null references lessons,
  key text not null,
  at timestamptz not null default now(),
  primary key (lesson, key)
);

-- Only the open work that no build's records hold: reported bugs, what a person added, and proposals.
create table items (
  serial bigint generated always as identity,
  repository text not null,
  id text not null,
  body json not null,
  created_at timestamptz not null default now(),
  primary key (repository, id)
);

-- Of any item, stored or derived. `item` is the item as it was.
create table closures (
  repository text not null,
  id text not null,
  item json not null,
  reason text not null,
  at timestamptz not null default now(),
  primary key (repository, id)
);

create table self_reviews (
  serial bigint generated always as identity,
  id text primary key,
  repository text not null,
  body json not null
);
