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
  const change = async (id: string, set: string, ...values: unknown[]) =>
    void (await database.query(`update lessons set ${set} where id = $1`, numberOf(id), ...values));
  const cite = async ({ query }: Database, id: string, key: string) =>
    void (await query('insert into citations (lesson, key) values ($1, $2) on conflict do nothing', numberOf(id), key));
  return {
    list: (repository) => listIn(database, repository),

    add: (repository, key, { text, category, severity, tool, paths, source }, known) =>
      database.transaction(async (tx) => {
        await tx.query('select pg_advisory_xact_lock(hashtext($1))', `lessons ${repository}`);
        const [made] = await tx.query<{ id: number }>(
          'select id from lessons where repository = $1 and key = $2',
          repository,
          key,
        );
        if (made) return `L${made.id}`;
        const same = known(await listIn(tx, repository));
        if (same) return cite(tx, same.id, key).then(() => same.id);
        const [row] = await tx.query<{ id: number }>(
          `insert into lessons (repository, key, text, category, severity, tool, paths, source)
           values ($1, $2, $3, $4, $5, $6, $7, $8) returning id`,
          ...[repository, key, text, category, severity, tool, paths, json(source)],
        );
        return `L${row?.id}`;
      }),

    repositories: async () =>
      (
        await database.query<{ repository: string }>(
          'select distinct repository from lessons where archived_at is null',
        )
      ).map(({ repository }) => repository),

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
