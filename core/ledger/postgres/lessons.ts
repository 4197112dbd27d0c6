import type { Lesson } from '../../../workflows/schemas/learning.js';
import type { LessonStore } from '../learning.js';
import { type Database, json } from './database.js';

const numberOf = (id: string) => Number(id.slice(1));
const ISO = (column: string) => `to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const listIn = ({ query }: Database, repository: string) =>
  query<Lesson>(
    `select 'L' || id as id, repository, global, text, category, severity, tool, paths, source,
       (select count(*) from citations where lesson = lessons.id) as citations, ${ISO('created_at')} as "createdAt",
       case when archived_at is not null then json_build_object('at', ${ISO('archived_at')}, 'target', archived_to) end as archived
     from lessons where repository = $1 or global order by lessons.id`,
    repository,
  );

export function lessonStore(database: Database): LessonStore {
  const change = (id: string, set: string, ...values: unknown[]) =>
    database.run(`update lessons set ${set} where id = $1`, numberOf(id), ...values);
  const cite = ({ insert }: Database, id: string, key: string) =>
    insert('citations', { lesson: numberOf(id), key }, 'on conflict do nothing');
  return {
    list: (repository) => listIn(database, repository),

    add: (repository, key, { text, category, severity, tool, paths, source }, known) =>
      database.transaction(async (tx) => {
        await tx.query('select pg_advisory_xact_lock(hashtext($1))', `lessons ${repository}`);
        const made = await tx.value('select id from lessons where repository = $1 and key = $2', repository, key);
        if (made) return `L${made}`;
        const same = known(await listIn(tx, repository));
        if (same) return cite(tx, same.id, key).then(() => same.id);
        const row = { repository, key, text, category, severity, tool, paths, source: json(source) };
        return `L${await tx.insert<number>('lessons', row, 'returning id')}`;
      }),

    repositories: () => database.column('select distinct repository from lessons where archived_at is null'),

    cite: (id, key) => cite(database, id, key),

    search: (repository, text) =>
      database.query(
        `with asked as (select tsvector_to_array(to_tsvector('english', translate($2, '/.', '  '))) as stems)
         select 'L' || id as id, array(select unnest(tsvector_to_array(words)) intersect select unnest(stems)) as stems
         from lessons, asked where (repository = $1 or global) and archived_at is null and tsvector_to_array(words) && stems`,
        ...[repository, text],
      ),

    archive: (id, target) => change(id, 'archived_at = coalesce(archived_at, now()), archived_to = $2', target),
    restore: (id) => change(id, 'archived_at = null, archived_to = null'),
    promote: (id) => change(id, 'global = true'),
  };
}
