import type pg from 'pg';

/** A pool, or one connection within a transaction. */
export interface Database {
  query<Row>(sql: string, ...values: unknown[]): Promise<Row[]>;
  first<Row>(sql: string, ...values: unknown[]): Promise<Row | undefined>;
  /** Returns the values of a query that selects one column. */
  column<T>(sql: string, ...values: unknown[]): Promise<T[]>;
  /** Returns the value of a query that selects one column of at most one row. */
  value<T>(sql: string, ...values: unknown[]): Promise<T | undefined>;
  /** Returns whether the statement gave any row. */
  exists(sql: string, ...values: unknown[]): Promise<boolean>;
  run(sql: string, ...values: unknown[]): Promise<void>;
  /** Inserts a row whose keys name its columns. `clause` ends the statement, and the value that it returns is passed on. */
  insert<T = void>(table: string, row: Record<string, unknown>, clause?: string): Promise<T | undefined>;
  transaction<T>(work: (database: Database) => Promise<T>): Promise<T>;
}

// Postgres refuses NUL in text, and commands and models both write it.
const storable = (value: unknown) => (typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value);

const names = new Map<string, string>();

/** Postgres parses and plans a statement that has a name only once for each connection. */
function nameOf(sql: string): string {
  const name = names.get(sql) ?? `s${names.size}`;
  names.set(sql, name);
  return name;
}

function queriesOn(client: pg.Pool | pg.PoolClient): Omit<Database, 'transaction'> {
  const query = async (sql: string, ...values: unknown[]) =>
    (await client.query(values.length > 0 ? { name: nameOf(sql), text: sql, values: values.map(storable) } : sql)).rows;
  const column = async <T>(sql: string, ...values: unknown[]) =>
    (await query(sql, ...values)).map((row) => Object.values(row)[0] as T);
  const value = async <T>(sql: string, ...values: unknown[]) => (await column<T>(sql, ...values))[0];
  return {
    query,
    column,
    value,
    first: async (...statement) => (await query(...statement))[0],
    exists: async (...statement) => (await query(...statement)).length > 0,
    run: async (...statement) => void (await query(...statement)),
    insert(table, row, clause = '') {
      const columns = Object.keys(row);
      const parameters = columns.map((_, index) => `$${index + 1}`);
      return value(`insert into ${table} (${columns}) values (${parameters}) ${clause}`, ...Object.values(row));
    },
  };
}

export function databaseOf(pool: pg.Pool): Database {
  return {
    ...queriesOn(pool),
    async transaction(work) {
      const client = await pool.connect();
      const tx: Database = { ...queriesOn(client), transaction: (inner) => inner(tx) };
      try {
        await client.query('begin');
        const result = await work(tx);
        await client.query('commit');
        client.release();
        return result;
      } catch (error) {
        // Dropping the connection rolls back, and works even when the connection is what failed.
        client.release(true);
        throw error;
      }
    },
  };
}

/** A clause for `insert`, which then skips a duplicate and returns true only for a new row. */
export const IF_NEW = 'on conflict do nothing returning true';

export const json = (value: unknown): string => JSON.stringify(value ?? null);
