import type { BuildSummary } from '../../../workflows/ports.js';
import type { Card } from '../../../workflows/schemas/card.js';
import type { TaskStatus } from '../../../workflows/schemas/status.js';
import type { Settings } from '../../config/settings.js';
import { accountOf } from '../money.js';
import type { BuildRecord, BuildStore } from '../store.js';
import { contentStore } from './content.js';
import { type Database, json } from './database.js';

const SELECT = 'select id, goal, repository, input, headline, revision, created_at as "createdAt" from builds';

export const buildStore = ({ query, transaction }: Database): BuildStore => ({
  create: ({ goal, repository, input }, settings) =>
    transaction(async (tx) => {
      const { id, base: tip, capNanos } = input;
      const headline: BuildSummary = {
        state: 'running',
        phase: 'intake',
        tip,
        verified: null,
        capNanos,
        alerts: [],
        settings: 1,
      };
      const created = await tx.query(
        `insert into builds (id, goal, repository, input, headline) values ($1, $2, $3, $4, $5)
         on conflict do nothing returning 1`,
        ...[id, goal, json(repository), json(input), json(headline)],
      );
      if (created.length === 0) return false;
      await tx.query('insert into settings (build, number, body) values ($1, 1, $2)', id, json(settings));
      await tx.query('insert into accounts (id, cap) values ($1, $2)', accountOf(id), capNanos);
      return true;
    }),

  find: async (id) => (await query<BuildRecord>(`${SELECT} where id = $1`, id))[0],

  list: () => query<BuildRecord>(`${SELECT} order by created_at desc`),

  anyRunning: async () => (await query(`select from builds where state = 'running' limit 1`)).length > 0,

  count: () => query('select state, count(*) from builds group by state'),

  async changeToken(build) {
    const sql = `select revision, (select max(serial) from events where build = $1) as event, (select spent from accounts where id = $2) from builds where id = $1`;
    return JSON.stringify(await query(sql, build, accountOf(build)));
  },

  record: ({ build, revision, headline, tasks, cards, events }) =>
    transaction(async (tx) => {
      const moved = await tx.query(
        'update builds set revision = $2, headline = $3, state = $4, settings = $5 where id = $1 and revision < $2 returning 1',
        ...[build, revision, json(headline), headline.state, headline.settings],
      );
      if (moved.length === 0) return;
      await tx.query('update accounts set cap = $2 where id = $1 and cap <> $2', accountOf(build), headline.capNanos);
      for (const { position, ...task } of tasks) {
        const sql = `insert into tasks (build, id, position, body) values ($1, $2, $3, $4)
           on conflict (build, id) do update set position = $3, body = $4`;
        await tx.query(sql, build, task.id, position, json(task));
      }
      for (const card of cards) {
        await tx.query(
          `insert into cards (build, id, state, body) values ($1, $2, $3, $4)
           on conflict (build, id) do update set state = $3, body = $4`,
          ...[build, card.id, card.state, json(card)],
        );
      }
      await contentStore(tx).addEvents(build, events);
    }),

  addSettings: (build, settings) =>
    transaction(async (tx) => {
      await tx.query('select from builds where id = $1 for no key update', build);
      const [row] = await tx.query<{ number: number }>(
        `insert into settings (build, number, body)
         select $1, max(number) + 1, $2::json from settings where build = $1 returning number`,
        build,
        json(settings),
      );
      return row?.number ?? 0;
    }),

  async settings(build) {
    const [row] = await query<{ body: Settings }>(
      'select body from settings join builds on id = build and builds.settings = number where build = $1',
      build,
    );
    if (!row) throw new Error(`The ledger has no settings for the build ${build}.`);
    return row.body;
  },

  tasks: async (build) =>
    (await query<{ body: TaskStatus }>('select body from tasks where build = $1 order by position', build)).map(bodyOf),

  cards: async (build) =>
    (await query<{ body: Card }>('select body from cards where build = $1 order by serial', build)).map(bodyOf),
});

const bodyOf = <T>({ body }: { body: T }): T => body;
