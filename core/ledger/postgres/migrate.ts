import { readdirSync, readFileSync } from 'node:fs';
import { BlockedError } from '../../system/errors.js';
import type { Database } from './database.js';

const FOLDER = new URL('../migrations/', import.meta.url);
const LOCK = 0x6e796172;

/** The SQL files among these names, ordered by the numbers that they start with. Those must run from 1 with no gap. */
export function orderMigrations(names: string[]): { number: number; file: string }[] {
  const migrations = names
    .filter((file) => file.endsWith('.sql'))
    .map((file) => ({ number: Number(/^(\d+)-/.exec(file)?.[1] ?? 0), file }))
    .sort((a, b) => a.number - b.number);
  for (const [index, { number, file }] of migrations.entries()) {
    const previous = migrations[index - 1];
    if (number === 0) throw new Error(`The migration ${file} has no number. Name it like 0001-ledger.sql.`);
    if (number === previous?.number)
      throw new Error(`The migrations ${previous.file} and ${file} have the same number. Renumber the newer one.`);
    if (number !== index + 1)
      throw new Error(
        `Migration ${index + 1} is missing before ${file}. Restore it, or renumber ${file} if it is new.`,
      );
  }
  return migrations;
}

/** Brings the ledger up to this version, all or nothing. Processes that race here take turns. */
export async function migrate(database: Database): Promise<void> {
  const migrations = orderMigrations(readdirSync(FOLDER));
  const latest = migrations.at(-1)?.number ?? 0;
  const version = async (tx: Database) => {
    if (!(await tx.value(`select to_regclass('nightyard.migrations') is not null`))) return 0;
    const number = (await tx.value<number | null>('select max(number) from nightyard.migrations')) ?? 0;
    if (number <= latest) return number;
    throw new BlockedError(
      `The ledger has format ${number}, and this Nightyard knows only ${latest}. Upgrade Nightyard to open it.`,
    );
  };
  if ((await version(database)) === latest) return;

  await database.transaction(async (tx) => {
    await tx.query('select pg_advisory_xact_lock($1)', LOCK);
    await tx.query('create schema if not exists nightyard');
    await tx.query('create table if not exists nightyard.migrations (number integer primary key)');
    const applied = await version(tx);
    for (const { number, file } of migrations.filter(({ number }) => number > applied)) {
      await tx.query(readFileSync(new URL(file, FOLDER), 'utf8'));
      await tx.query('insert into migrations (number) values ($1)', number);
    }
  });
}
