import { readdirSync, readFileSync } from 'node:fs';
import { BlockedError } from '../../system/errors.js';
import type { Database } from './database.js';

const FOLDER = new URL('../migrations/', import.meta.url);
const LOCK = 0x6e796172;

/** Brings the ledger up to this version, all or nothing. Processes that race here take turns. */
export async function migrate(database: Database): Promise<void> {
  const files = readdirSync(FOLDER).sort();
  const version = async (tx: Database) => {
    const [table] = await tx.query<{ found: boolean }>(
      `select to_regclass('nightyard.migrations') is not null as found`,
    );
    if (!table?.found) return 0;
    const [row] = await tx.query<{ number: number | null }>('select max(number) as number from nightyard.migrations');
    const number = row?.number ?? 0;
    if (number <= files.length) return number;
    throw new BlockedError(
      `The ledger has format ${number}, and this Nightyard knows only ${files.length}. Upgrade Nightyard to open it.`,
    );
  };
  if ((await version(database)) === files.length) return;

  await database.transaction(async (tx) => {
    await tx.query('select pg_advisory_xact_lock($1)', LOCK);
    await tx.query('create schema if not exists nightyard');
    await tx.query('create table if not exists nightyard.migrations (number integer primary key)');
    for (const file of files.slice(await version(tx))) {
      await tx.query(readFileSync(new URL(file, FOLDER), 'utf8'));
      await tx.query('insert into migrations values ($1)', Number.parseInt(file, 10));
    }
  });
}
