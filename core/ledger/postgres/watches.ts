import type { WatchedIssue, WatchStore } from '../watches.js';
import { type Database, json } from './database.js';

const WATCHES =
  'select id, repo, source, host, request, every_ms as "everyMs", added_at as "addedAt", state from watches';

export const watchStore = ({ query, first, column, exists, run, insert, transaction }: Database): WatchStore => ({
  put: ({ source, request, everyMs, ...rest }) =>
    insert(
      'watches',
      { ...rest, source: json(source), request: json(request), every_ms: everyMs },
      `on conflict (id) do update set repo = excluded.repo, source = excluded.source, host = excluded.host,
         request = excluded.request, every_ms = excluded.every_ms, added_at = now(), state = '{}'`,
    ),

  find: (id) => first(`${WATCHES} where id = $1`, id),

  list: () => query(`${WATCHES} order by added_at`),

  remove: (id) =>
    transaction(async (tx) => {
      // With the lock, a poll that is under way either has added its item already or fails to.
      await tx.run('select from watches where id = $1 for update', id);
      const issues = await tx.column<WatchedIssue>('delete from watched_issues where watch = $1 returning body', id);
      await tx.run('delete from watches where id = $1', id);
      return issues;
    }),

  setState: (id, state) => run('update watches set state = $2 where id = $1', id, json(state)),

  issues: (watch) => column('select body from watched_issues where watch = $1 order by length(key), key', watch),

  putIssue: (watch, issue) =>
    insert(
      'watched_issues',
      { watch, key: issue.key, item: issue.item, body: json(issue) },
      'on conflict (watch, key) do update set item = excluded.item, body = excluded.body',
    ),

  removeIssue: (watch, key) => run('delete from watched_issues where watch = $1 and key = $2', watch, key),

  shows: (build) => exists('select from watched_issues where item = $1', build),

  // Postgres cannot look into JSON that holds a NUL, so the document is matched as text.
  buildsOf: (url) =>
    query(
      `select id, state from builds join documents on build = id and key = 'tracking'
       where strpos(body::text, $1) > 0 order by builds.created_at`,
      `"url":${json(url)}`,
    ),

  alone: (name, work) =>
    transaction(async (tx) => {
      // The work waits for a tracker, which may take longer than a transaction is usually left idle.
      await tx.run(`set local idle_in_transaction_session_timeout = '5min'`);
      await tx.run('select pg_advisory_xact_lock(hashtext($1))', name);
      return work();
    }),
});
