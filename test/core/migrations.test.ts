import { expect, test } from 'vitest';
import { orderMigrations } from '../../core/ledger/postgres/migrate.js';

test('migrations take their numbers from their names, and other files are passed over', () => {
  expect(orderMigrations(['.DS_Store', '0002-b.sql', '1-a.sql', 'README.md'])).toEqual([
    { number: 1, file: '1-a.sql' },
    { number: 2, file: '0002-b.sql' },
  ]);
});

test.for([
  [['0001-a.sql', '0003-c.sql'], 'Migration 2 is missing before 0003-c.sql.'],
  [['0002-b.sql'], 'Migration 1 is missing before 0002-b.sql.'],
  [['0001-a.sql', '0002-b.sql', '0002-c.sql'], 'The migrations 0002-b.sql and 0002-c.sql have the same number.'],
  [['0001-a.sql', 'b.sql'], 'The migration b.sql has no number.'],
])('the migrations %j are refused', ([names, message]) => {
  expect(() => orderMigrations(names)).toThrow(message);
});
