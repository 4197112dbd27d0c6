const rowsOf = (table, columns) => `insert into ${table} (${columns}) select ${columns} from`;

/**
 * Fills the ledger with copies of one real build, each with a goal of 20 kB, and with queued items. Every tenth copy has
 * failed. The queue must be paused, since the items have no request to start from.
 */
export async function fillLedger(world, build, { ended, queued }) {
  const goal = `'Change number ' || n || E'\\n\\n' || repeat(md5(n::text), 625)`;
  const failure = `'{"state": "failed", "outcome": "The checks still fail after three rounds of fixes."}'`;
  const copies = (table, columns) =>
    `${rowsOf(table, `build, ${columns}`)} (select 'ended-' || n as build, ${columns}
       from ${table}, generate_series(1, ${ended}) n where build = '${build}') copies;`;
  await world.sql(`
    insert into builds (id, goal, repository, input, headline, revision, state)
      select 'ended-' || n, ${goal}, repository, input,
        case when n % 10 = 0 then (headline::jsonb || ${failure})::json else headline end, revision,
        case when n % 10 = 0 then 'failed' else state end
      from builds, generate_series(1, ${ended}) n where id = '${build}';
    insert into accounts (id, cap, spent)
      select 'build/ended-' || n, cap, spent from accounts, generate_series(1, ${ended}) n where id = 'build/${build}';
    ${copies('tasks', 'id, position, body')}
    ${copies('events', 'key, kind, task, text, at, data')}
    ${copies('documents', 'key, kind, body')}
    ${copies('calls', 'step, round, run, role, model, accounts, state, amount, output_limit, price, started_at, ended_at')}
    insert into queue_items (id, goal, repo, request)
      select 'queued-' || n, ${goal}, repository ->> 'location', '{}'
      from builds, generate_series(1, ${queued}) n where id = '${build}';`);
}
