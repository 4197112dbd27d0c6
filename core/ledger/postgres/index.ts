import pg from 'pg';
import { codeOf, messageOf } from '../../system/errors.js';
import type { LedgerStore, StepStore } from '../store.js';
import { buildStore } from './builds.js';
import { commandStore } from './commands.js';
import { contentStore } from './content.js';
import { type Database, databaseOf, json } from './database.js';
import { decisionStore } from './decisions.js';
import { evidenceStore } from './evidence.js';
import { historyStore } from './history.js';
import { hostStore } from './hosts.js';
import { itemStore, selfReviewStore } from './items.js';
import { lessonStore } from './lessons.js';
import { migrate } from './migrate.js';
import { moneyStore } from './money.js';
import { overviewStore } from './overview.js';
import { queueStore } from './queue.js';
import { watchStore } from './watches.js';

/** Opens the ledger in the schema `nightyard` of a Postgres database, and migrates it. */
export async function openLedger(url: string): Promise<LedgerStore> {
  const types = new pg.TypeOverrides();
  // Amounts are capped well below 2^53, so they are exact as numbers.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    options: '-c search_path=nightyard -c idle_in_transaction_session_timeout=30s',
    connectionTimeoutMillis: 10_000,
    allowExitOnIdle: true,
    types,
  });
  // A dropped connection fails its next query. Without listeners it would also end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  const database = databaseOf(pool);
  try {
    await migrate(database);
  } catch (error) {
    await pool.end();
    throw error;
  }
  return storeOf(database, () => pool.end());
}

/** Recognises lost connections, a server that is starting, stopping or out of disk, and transactions that lost a race. */
export function isOutage(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|57P|40001|40P01|53100|53300|25P03)/.test(error.code ?? '');
  return (
    ['ECONNREFUSED', 'ECONNRESET', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN'].includes(codeOf(error) ?? '') ||
    /^(Connection terminated|timeout exceeded when trying to connect|Client has encountered a connection error)/.test(
      messageOf(error),
    )
  );
}

function storeOf(database: Database, close: () => Promise<void>): LedgerStore {
  return {
    id: async () => (await database.value<string>('select id from ledger')) ?? '',
    builds: buildStore(database),
    overview: overviewStore(database),
    content: contentStore(database),
    steps: stepStore(database),
    money: moneyStore(database),
    hosts: hostStore(database),
    evidence: evidenceStore(database),
    commands: commandStore(database),
    decisions: decisionStore(database),
    lessons: lessonStore(database),
    items: itemStore(database),
    selfReviews: selfReviewStore(database),
    queue: queueStore(database),
    watches: watchStore(database),
    history: historyStore(database),
    transaction: (work) => database.transaction((tx) => work(storeOf(tx, close))),
    snapshot: (read) =>
      database.transaction(async (tx) => {
        await tx.query('set transaction isolation level repeatable read, read only');
        return read(storeOf(tx, close));
      }),
    isOutage,
    close,
  };
}

const stepStore = ({ first, exists }: Database): StepStore => ({
  async claim(build, step) {
    const row = await first<{ claim: number; result: unknown; stored: boolean }>(
      `insert into steps (build, id) values ($1, $2)
       on conflict (build, id) do update set claim = steps.claim + (steps.result is null)::integer
       returning claim, result, result is not null as stored`,
      ...[build, step],
    );
    return row?.stored ? { result: row.result } : { claim: row?.claim ?? 0 };
  },

  store: (build, step, claim, result) =>
    exists(
      'update steps set result = $4 where build = $1 and id = $2 and claim = $3 and result is null returning 1',
      ...[build, step, claim, json(result)],
    ),
});
