import type { AgentRef } from '../../../workflows/schemas/agent.js';
import type { EventKind } from '../../../workflows/schemas/events.js';
import type { EventRecord } from '../events.js';
import { legacyEventData } from '../legacy.js';
import type { ContentStore } from '../store.js';
import { type Database, json } from './database.js';

export const EVENT_COLUMNS = 'serial, key, kind, task, text, data, at';

export interface EventRow {
  kind: string;
  task: string | null;
  text: string;
  data: unknown;
}

/** The caller's query has selected rows of this kind only. */
export function eventOf<Kind extends EventKind, Row extends EventRow>({ data: stored, ...row }: Row) {
  // A build that was upgraded while it ran can store empty data beside a sentence that the old release wrote.
  const data =
    Object.keys(stored ?? {}).length > 0 ? stored : (legacyEventData(row.kind, row.text) ?? stored ?? undefined);
  const event = { ...row, task: row.task ?? undefined, ...(data !== undefined && { data }) };
  return event as unknown as EventRecord<Kind> & Omit<Row, keyof EventRow>;
}

export const contentStore = ({ query, column, value, insert }: Database): ContentStore => ({
  async addEvents(build, events) {
    for (const { key, kind, task, text, ...rest } of events) {
      const data = 'data' in rest ? json(rest.data) : null;
      await insert('events', { build, key, kind, task, text, data }, 'on conflict do nothing');
    }
  },

  async events(build, { after = 0, kind, last } = {}) {
    const found = await query<EventRow>(
      `select ${EVENT_COLUMNS} from events
       where build = $1 and serial > $2 and ($3::text is null or kind = $3) order by serial desc limit $4`,
      ...[build, after, kind, last],
    );
    return found.reverse().map((row) => eventOf(row));
  },

  unreadGuidance: (build) =>
    column(
      `select text from events where build = $1 and kind = 'steer'
         and not exists (select from messages where build = $1 and messages.key = events.key and role <> 'learner') order by serial`,
      build,
    ),

  async put(build, kind, key, body) {
    const replace = 'on conflict (build, key) do update set kind = excluded.kind, body = excluded.body';
    await insert('documents', { build, key, kind, body: json(body) }, replace);
    return key;
  },

  get: (build, kind, ref) =>
    value('select body from documents where build = $1 and kind = $2 and key = $3', build, kind, ref),

  all: (build, kind) =>
    query('select key as ref, body from documents where build = $1 and kind = $2 order by serial', build, kind),

  documents: (build) => query('select key as ref, kind, body from documents where build = $1 order by serial', build),

  async append(build, { id, role, task }, entries) {
    if (entries.length === 0) return;
    await query(
      `insert into messages (build, run, role, task, key, body)
       select $1, $2, $3, $4, key, body::json from unnest($5::text[], $6::text[]) with ordinality as given (key, body, n)
       order by n on conflict do nothing`,
      ...[build, id, role, task, entries.map(({ key }) => key), entries.map(({ message }) => json(message))],
    );
  },

  transcript: (build, run) =>
    query('select key, body as message from messages where build = $1 and run = $2 order by serial', build, run),

  excerpt: (build, run, { after, before, limit }) =>
    query(
      `select * from (
         select serial, body as message from messages
         where build = $1 and run = $2 and serial > coalesce($3::bigint, 0) and ($4::bigint is null or serial < $4)
         order by serial ${after === undefined ? 'desc' : 'asc'} limit $5
       ) as part order by serial`,
      ...[build, run, after, before, limit],
    ),

  entry: (build, run, key) =>
    value('select body from messages where build = $1 and run = $2 and key = $3', build, run, key),

  async runs(build) {
    const sql = 'select run as id, role, task from messages where build = $1 group by 1, 2, 3 order by min(serial)';
    return (await query<AgentRef>(sql, build)).map((agent) => ({ ...agent, task: agent.task ?? undefined }));
  },
});
