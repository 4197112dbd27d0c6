import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse, total } from '../src/expenses.js';

test('reads a date, cents and a note from each line', () => {
  assert.deepEqual(parse('2026-03-02 4.50 Black coffee\n'), [{ date: '2026-03-02', cents: 450, note: 'Black coffee' }]);
});

test('adds up in cents', () => {
  assert.equal(total(parse('2026-03-02 0.10 a\n2026-03-03 0.20 b')), 30);
});
