import type { QueueSettings } from '../../../workflows/schemas/queue.js';
import { NEVER, type QueueStore } from '../queue.js';
import { type Database, IF_NEW, json } from './database.js';

const DEFAULTS: QueueSettings = { atOnce: 2, between: null, paused: false };

const LIST = `select item.id, left(item.goal, 500) as goal, repo, after, host, stage, problem, retry_at as "retryAt",
    own.state as build, earlier.state as "afterBuild",
    case when own.id is null then '[]' else (
      select coalesce(json_agg(body order by serial), '[]') from cards
      where build = item.id and state = 'open' and strpos(body::text, '"kind":"blocked"') > 0
    ) end as "blockedBy"
  from queue_items item left join builds own on own.id = item.id left join builds earlier on earlier.id = item.after
  where own.id is null or stage <> 'started' or own.state not in ('done', 'rejected', 'cancelled', 'failed')
  order by position`;

export const queueStore = ({ query, first, column, value, exists, run, transaction }: Database): QueueStore => ({
  add: (item) =>
    transaction(async (tx) => {
      if (await tx.exists('select from builds where id = $1', item.id)) return false;
      return (await tx.insert<true>('queue_items', { ...item, request: json(item.request) }, IF_NEW)) ?? false;
    }),

  list: () => query(LIST),

  find: (id) => first('select id, goal, repo, after, host, request, stage from queue_items where id = $1', id),

  remove: (id) => exists(`delete from queue_items where id = $1 and stage = 'queued' returning 1`, id),

  move: (id, place) =>
    transaction(async (tx) => {
      // The lock comes first, so that the order is read after any other move has been stored.
      await tx.run('lock table queue_items in share row exclusive mode');
      const rows = await tx.query<{ id: string; position: number }>(
        `select id, position from queue_items where stage = 'queued' order by position`,
      );
      const ids = rows.map((row) => row.id).filter((other) => other !== id);
      if (ids.length === rows.length) return false;
      await tx.run(
        `update queue_items set position = moved.position from unnest($1::text[], $2::bigint[]) moved (id, position)
         where queue_items.id = moved.id and queue_items.position <> moved.position`,
        ...[ids.toSpliced(place - 1, 0, id), rows.map(({ position }) => position)],
      );
      return true;
    }),

  setRequest: (id, request) =>
    run(`update queue_items set request = $2 where id = $1 and stage = 'queued'`, id, json(request)),

  beginStart: (id) =>
    exists(`update queue_items set stage = 'starting' where id = $1 and stage <> 'started' returning 1`, id),

  finishStart: (id) =>
    run(`update queue_items set stage = 'started', problem = null, retry_at = null where id = $1`, id),

  hold: (id, problem, retryAt) =>
    run(
      `update queue_items set problem = $2, retry_at = $3,
         stage = case when stage = 'starting' and exists (select from builds where id = $1 and revision = 0) then stage else 'queued' end
       where id = $1 and stage <> 'started'`,
      ...[id, problem, retryAt],
    ),

  setHold: (id, problem, retryAt) =>
    exists(
      `update queue_items set problem = $2, retry_at = $3 where id = $1 and stage = 'queued' returning 1`,
      ...[id, problem, retryAt],
    ),

  retryAll: () =>
    run('update queue_items set problem = null, retry_at = null where problem is not null and retry_at < $1', NEVER),

  unreported: () => column(`select id from queue_items where stage = 'started' and not reported order by position`),

  markReported: (ids) => run('update queue_items set reported = true where id = any($1)', ids),

  settings: async () => ({ ...DEFAULTS, ...(await value<Partial<QueueSettings>>('select queue from ledger')) }),

  changeSettings: (changes) => run('update ledger set queue = queue || $1::jsonb', json(changes)),
});
