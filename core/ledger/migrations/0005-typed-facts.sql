-- Facts that code used to read out of sentences get columns of their own.

-- Null for a kind that has no data, and for every event of release 0.1.0, which core/ledger/legacy.ts reads.
alter table events add column data json;

-- The call was sent, and no whole reply came back.
alter table calls add column lost boolean not null default false;
update calls set lost = true where problem like 'the reply to a call that was lost in flight%';

-- The build whose delivery closed the item. Null if a person or a self-review closed it.
alter table closures add column built_by text;
update closures set built_by = substring(reason from '^Built by (\S+)\.$');
