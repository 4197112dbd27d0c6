import type { BuildSummary } from '../../../workflows/ports.js';
import type { Settings } from '../../config/settings.js';
import { accountOf, accountsOf } from '../money.js';
import type { BuildStore } from '../store.js';
import { contentStore } from './content.js';
import { type Database, IF_NEW, json } from './database.js';
import { lockAccounts } from './money.js';

const SELECT = 'select id, goal, repository, input, headline, revision, created_at as "createdAt" from builds';

/** Raising a round's cap raises the cap that it shares by as much. */
async function setCap(tx: Database, id: string, cap: number): Promise<void> {
  const sql = `select $2 - cap as more, input->>'follows' as follows from accounts, builds
     where accounts.id = $3 and builds.id = $1 and cap <> $2`;
  const change = await tx.first<{ more: number; follows?: string }>(sql, id, cap, accountOf(id));
  if (!change) return;
  const accounts = accountsOf({ id, follows: change.follows });
  await lockAccounts(tx, accounts);
  await tx.query('update accounts set cap = cap + $2 where id = any($1)', accounts, change.more);
}

export const buildStore = ({ query, first, column, value, exists, transaction }: Database): BuildStore => ({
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
      const row = { id, goal, repository: json(repository), input: json(input), headline: json(headline) };
      if (!(await tx.insert<true>('builds', row, IF_NEW))) return false;
      await tx.insert('settings', { build: id, number: 1, body: json(settings) });
      await tx.insert('accounts', { id: accountOf(id), cap: capNanos });
      return true;
    }),

  find: (id) => first(`${SELECT} where id = $1`, id),

  list: () => query(`${SELECT} order by created_at desc`),

  anyRunning: () => exists(`select from builds where state = 'running' limit 1`),

  count: () => query('select state, count(*) from builds group by state'),

  async changeToken(build) {
    const sql = `select revision, (select max(serial) from events where build = $1) as event, (select spent from accounts where id = $2) as spent,
      (select sum(duration_ms) from commands where build = $1 and commands.state = 'running') as commands from builds where id = $1`;
    return JSON.stringify(await query(sql, build, accountOf(build)));
  },

  record: ({ build, revision, headline, tasks, cards, events }) =>
    transaction(async (tx) => {
      const isNewer = await tx.exists(
        'update builds set revision = $2, headline = $3, state = $4, settings = $5 where id = $1 and revision < $2 returning 1',
        ...[build, revision, json(headline), headline.state, headline.settings],
      );
      if (!isNewer) return;
      await setCap(tx, build, headline.capNanos);
      for (const { position, ...task } of tasks) {
        const sql = `insert into tasks (build, id, position, body) values ($1, $2, $3, $4)
           on conflict (build, id) do update set position = $3, body = $4`;
        await tx.query(sql, build, task.id, position, json(task));
      }
      const replace = 'on conflict (build, id) do update set state = excluded.state, body = excluded.body';
      for (const card of cards)
        await tx.insert('cards', { build, id: card.id, state: card.state, body: json(card) }, replace);
      await contentStore(tx).addEvents(build, events);
    }),

  addSettings: (build, settings) =>
    transaction(async (tx) => {
      await tx.query('select from builds where id = $1 for no key update', build);
      const sql = `insert into settings (build, number, body)
         select $1, max(number) + 1, $2::json from settings where build = $1 returning number`;
      return (await tx.value<number>(sql, build, json(settings))) ?? 0;
    }),

  async settings(build) {
    const sql = 'select body from settings join builds on id = build and builds.settings = number where build = $1';
    const settings = await value<Settings>(sql, build);
    if (!settings) throw new Error(`The ledger has no settings for the build ${build}.`);
    return settings;
  },

  tasks: (build) => column('select body from tasks where build = $1 order by position', build),

  cards: (build) => column('select body from cards where build = $1 order by serial', build),
});
