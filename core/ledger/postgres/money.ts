import type { Spending } from '../../../workflows/schemas/status.js';
import { toUsd } from '../../../workflows/schemas/vocabulary.js';
import { type CallEnd, type CallRecord, CUT_OFF, type Headroom, type MoneyStore } from '../money.js';
import { type Database, json } from './database.js';

const BURN_WINDOW_MINUTES = 5;

// Every caller locks accounts in the same order, so that two calls can never deadlock.
export const lockAccounts = (tx: Database, ids: string[]) =>
  tx.query<{ cap: number; spent: number; reserved: number }>(
    'select cap, spent, reserved from accounts where id = any($1) order by id for update',
    ids,
  );

const MIDNIGHT = `date_trunc('day', statement_timestamp(), 'UTC')`;

/**
 * Returns what the daily cap has left, if there is one. It sums the day's calls, so it also counts what was spent before
 * the cap was set. A reservation locks the cap's row. The end of a call need not, since it only frees money.
 */
async function headroomToday(tx: Database): Promise<Headroom | undefined> {
  const daily = await tx.first<{ cap: number }>('select daily_cap as cap from ledger where daily_cap > 0 for update');
  if (!daily) return undefined;
  const headroom = await tx.first<Omit<Headroom, 'cap'>>(
    `select $1 - coalesce(sum(amount), 0) as free, coalesce(bool_or(state = 'reserved'), false) as busy,
       ${MIDNIGHT} + interval '24 hours' as "dayEndsAt"
     from calls where started_at >= ${MIDNIGHT}`,
    daily.cap,
  );
  return headroom && { ...headroom, ...daily };
}

function endCall({ transaction }: Database, id: number, end: CallEnd): Promise<void> {
  return transaction(async (tx) => {
    const accounts = (await tx.value<string[]>('select accounts from calls where id = $1', id)) ?? [];
    await lockAccounts(tx, accounts);
    const call = await tx.first<CallRecord>('select state, amount from calls where id = $1', id);
    const inFlight = call?.state === 'reserved';
    if (!call || !(inFlight || (call.state === 'unconfirmed' && end.state !== 'unconfirmed'))) return;

    const amount = end.state === 'settled' ? end.cost : end.state === 'released' ? 0 : call.amount;
    const { input = 0, cached = 0, cacheWrite = 0, output = 0 } = end.state === 'settled' ? end.usage : {};
    const { problem = null, lost = false } = end.state === 'settled' ? {} : end;
    await tx.query(
      'update accounts set reserved = reserved - $2, spent = spent + $3 where id = any($1)',
      ...[accounts, inFlight ? call.amount : 0, inFlight ? amount : amount - call.amount],
    );
    await tx.query(
      `update calls set state = $2, amount = $3, problem = $4, ended_at = clock_timestamp(),
         input_tokens = $5, cached_tokens = $6, cache_write_tokens = $7, output_tokens = $8, lost = $9 where id = $1`,
      ...[id, end.state, amount, problem, input, cached, cacheWrite, output, lost],
    );
  });
}

export type RoleSpending = { role: string } & Record<'spent' | 'unconfirmed' | 'recent' | 'tokens' | 'minutes', number>;

/** `build` is an SQL expression for the build's id. */
export const spendingByRole = (build: string): string =>
  `select role, sum(amount) as spent, sum(input_tokens + output_tokens) as tokens,
     coalesce(sum(amount) filter (where calls.state = 'unconfirmed'), 0) as unconfirmed,
     coalesce(sum(amount) filter (where ended_at > now() - interval '${BURN_WINDOW_MINUTES} minutes'), 0) as recent,
     extract(epoch from now() - min(started_at)) / 60 as minutes
   from calls where build = ${build} and calls.state in ('settled', 'unconfirmed') group by role order by min(calls.id)`;

export function spendingOf(roles: RoleSpending[]): Spending {
  const total = (field: Exclude<keyof RoleSpending, 'role'>) => roles.reduce((sum, row) => sum + row[field], 0);
  // A young build is measured over its age, but over at least a minute, so that one call does not inflate the rate.
  const minutes = Math.min(BURN_WINDOW_MINUTES, Math.max(1, ...roles.map((row) => row.minutes)));
  return {
    spentUsd: toUsd(total('spent')),
    unconfirmedUsd: toUsd(total('unconfirmed')),
    tokens: total('tokens'),
    burnUsdPerMinute: toUsd(Math.round(total('recent') / minutes)),
    byRole: Object.fromEntries(roles.map(({ role, spent }) => [role, toUsd(spent)])),
  };
}

export const moneyStore = (database: Database): MoneyStore => ({
  reserve: ({ build, step, round, agent, model, price, accounts }, size) =>
    database.transaction(async (tx) => {
      const locked = await lockAccounts(tx, accounts);
      const own = {
        free: Math.min(...locked.map(({ cap, spent, reserved }) => cap - spent - reserved)),
        busy: locked.some(({ reserved }) => reserved > 0),
        cap: Math.min(...locked.map(({ cap }) => cap)),
      };
      const daily = await headroomToday(tx);
      const headroom = daily && daily.free < own.free ? daily : own;
      const chosen = size(headroom);
      if (!chosen) return { room: headroom };
      const { amount, outputLimit } = chosen;
      await tx.query('update accounts set reserved = reserved + $2 where id = any($1)', accounts, amount);
      const call = { build, step, round, run: agent.id, role: agent.role, task: agent.task, model, accounts };
      const row = { ...call, amount, output_limit: outputLimit, price: json(price) };
      const id = await tx.insert<number>('calls', row, 'returning id');
      return { room: headroom, reserved: id === undefined ? undefined : { id, outputLimit } };
    }),

  end: (id, end) => endCall(database, id, end),

  async abandon(build, step) {
    const sql = `select id from calls where build = $1 and ($2::text is null or step = $2) and state = 'reserved'`;
    for (const id of await database.column<number>(sql, build, step))
      await endCall(database, id, { state: 'unconfirmed', problem: CUT_OFF });
  },

  balance: async (account) =>
    (await database.first('select spent, cap from accounts where id = $1', account)) ?? { spent: 0, cap: 0 },

  async today() {
    const sql = `select (select daily_cap from ledger) as cap, coalesce(sum(amount), 0) as spent
       from calls where started_at >= ${MIDNIGHT} and state <> 'reserved'`;
    return (await database.first(sql)) ?? { spent: 0, cap: null };
  },

  setDailyCap: (cap) => database.run('update ledger set daily_cap = $1', cap),

  spending: async (build) => spendingOf(await database.query<RoleSpending>(spendingByRole('$1'), build)),

  byTask: (build) =>
    database.query(
      `select task, sum(amount) as spent from calls where build = $1 and state in ('settled', 'unconfirmed') group by task`,
      build,
    ),

  history: (build, points) =>
    database.query(
      `select max(ended_at) as at, sum(sum(amount)) over (order by part) as spent from (
         select ended_at, amount, ntile($2) over (order by ended_at) as part
         from calls where build = $1 and state in ('settled', 'unconfirmed')
       ) as parts group by part order by part`,
      build,
      points,
    ),

  calls: (build, step) =>
    database.query<CallRecord>(
      `select id, step, round, run, role, task, model, state, amount, output_limit as "outputLimit", price, problem, lost,
         json_build_object('input', input_tokens, 'cached', cached_tokens, 'cacheWrite', cache_write_tokens, 'output', output_tokens) as usage,
         started_at as "startedAt", ended_at as "endedAt"
       from calls where build = $1 and ($2::text is null or step = $2) order by id`,
      build,
      step,
    ),

  pendingProblem: (build) =>
    database.first(
      `select problem, min(started_at) over () as since from calls join steps on steps.build = calls.build and steps.id = calls.step
       where calls.build = $1 and problem is not null and result is null and not exists (
         select from calls as later where (later.build, later.step) = (calls.build, calls.step)
           and later.state = 'settled' and later.ended_at > calls.ended_at
       ) order by calls.id desc limit 1`,
      build,
    ),
});
