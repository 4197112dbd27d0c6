import type { DecisionStore, LoggedDecision } from '../decisions.js';
import { type Database, IF_NEW, json } from './database.js';

const MAX_PRECEDENTS = 8;

const recordsOf = ({ query }: Database, build: string) =>
  query<LoggedDecision>('select origin, record from decisions where build = $1 order by serial', build);

export const decisionStore = (database: Database): DecisionStore => ({
  records: (build) => recordsOf(database, build),

  append: (build, key, next) =>
    database.transaction(async (tx) => {
      await tx.query('select from builds where id = $1 for no key update', build);
      if (await tx.exists('select from decisions where build = $1 and key = $2', build, key)) return;
      const added = next(await recordsOf(tx, build));
      await tx.query(
        `insert into decisions (build, key, position, origin, record)
         select $1, $2, n, origin, record::json from unnest($3::text[], $4::text[]) with ordinality as given (origin, record, n)
         order by n`,
        ...[build, key, added.map(({ origin }) => origin), added.map(({ record }) => json(record))],
      );
    }),

  async addPrecedent(repository, build, key, gist, { question, choice, reason, byPerson }) {
    const row = { repository, build, key, gist, question, choice, reason, by_person: byPerson };
    await database.insert('precedents', row, IF_NEW);
  },

  // `plainto_tsquery` requires all of the words. One is enough here, so its ANDs become ORs.
  precedents: (repository, gist) =>
    database.query(
      `select id, build, question, choice, reason, by_person as "byPerson", gist = $2 as "isSame"
       from precedents, cast(replace(plainto_tsquery('english', $2)::text, ' & ', ' | ') as tsquery) as wanted
       where repository = $1 and (gist = $2 or to_tsvector('english', gist) @@ wanted)
       order by gist = $2 desc, ts_rank(to_tsvector('english', gist), wanted) desc, id desc limit $3`,
      ...[repository, gist, MAX_PRECEDENTS],
    ),
});
