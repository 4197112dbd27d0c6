import type { AgentRef } from '../../../workflows/schemas/agent.js';
import type { EventKind } from '../../../workflows/schemas/events.js';
import type { Message } from '../../models/conversation.js';
import type { TranscriptEntry } from '../../models/transcript.js';
import type { Documents } from '../documents.js';
import type { EventRecord } from '../events.js';
import { legacyEventData } from '../legacy.js';
import type { ContentStore } from '../store.js';
import { type Database, json } from './database.js';

const withoutNullTask = <T extends { task?: string | null | undefined }>(row: T): T => ({
  ...row,
  task: row.task ?? undefined,
});

export const EVENT_COLUMNS = 'serial, key, kind, task, text, data, at';

export interface EventRow {
  kind: string;
  task: string | null;
  text: string;
  data: unknown;
}

/** The caller's query has selected rows of this kind only. */
export function eventOf<Kind extends EventKind, Row extends EventRow>({ data: stored, ...row }: Row) {
  const data = stored ?? legacyEventData(row.kind, row.text);
  const event = { ...row, task: row.task ?? undefined, ...(data !== undefined && { data }) };
  return event as unknown as EventRecord<Kind> & Omit<Row, keyof EventRow>;
}

export const contentStore = ({ query }: Database): ContentStore => ({
  async addEvents(build, events) {
    for (const event of events) {
      await query(
        'insert into events (build, key, kind, task, text, data) values ($1, $2, $3, $4, $5, $6) on conflict do nothing',
        ...[build, event.key, event.kind, event.task, event.text, 'data' in event ? json(event.data) : null],
      );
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

  async put(build, kind, key, body) {
    await query(
      `insert into documents (build, key, kind, body) values ($1, $2, $3, $4)
       on conflict (build, key) do update set kind = $3, body = $4`,
      ...[build, key, kind, json(body)],
    );
    return key;
  },

  async get<K extends keyof Documents>(build: string, kind: K, ref: string) {
    const sql = 'select body from documents where build = $1 and kind = $2 and key = $3';
    return (await query<{ body: Documents[K] }>(sql, build, kind, ref))[0]?.body;
  },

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
    query<TranscriptEntry>(
      'select key, body as message from messages where build = $1 and run = $2 order by serial',
      build,
      run,
    ),

  excerpt: (build, run, { after, before, limit }) =>
    query(
      `select * from (
         select serial, body as message from messages
         where build = $1 and run = $2 and serial > coalesce($3::bigint, 0) and ($4::bigint is null or serial < $4)
         order by serial ${after === undefined ? 'desc' : 'asc'} limit $5
       ) as part order by serial`,
      ...[build, run, after, before, limit],
    ),

  async entry(build, run, key) {
    const sql = 'select body from messages where build = $1 and run = $2 and key = $3';
    return (await query<{ body: Message }>(sql, build, run, key))[0]?.body;
  },

  async runs(build) {
    const sql = 'select run as id, role, task from messages where build = $1 group by 1, 2, 3 order by min(serial)';
    return (await query<AgentRef>(sql, build)).map(withoutNullTask);
  },
});
