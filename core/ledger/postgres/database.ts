import type pg from 'pg';

/** A pool, or one connection within a transaction. */
export interface Database {
  query<Row extends pg.QueryResultRow>(sql: string, ...values: unknown[]): Promise<Row[]>;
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

const rowsOf =
  (client: pg.Pool | pg.PoolClient): Database['query'] =>
  async (sql, ...values) =>
    (await client.query(values.length > 0 ? { name: nameOf(sql), text: sql, values: values.map(storable) } : sql)).rows;

export function databaseOf(pool: pg.Pool): Database {
  return {
    query: rowsOf(pool),
    async transaction(work) {
      const client = await pool.connect();
      const tx: Database = { query: rowsOf(client), transaction: (inner) => inner(tx) };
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

export const json = (value: unknown): string => JSON.stringify(value ?? null);
