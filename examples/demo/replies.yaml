# The model-written replies that the demo replays: for each agent run, the tool calls of each turn.

intake-1.1:
  - - { name: read, arguments: { path: src/cli.js } }
    - { name: read, arguments: { path: src/expenses.js } }
  - - name: submit
      arguments:
        outcome: pocket has the commands csv and months, and the README describes them.
        scope: [src, test, README.md]
        criteria:
          - "`pocket csv FILE` prints CSV that a spreadsheet opens correctly, with the header `date,amount,note`."
          - "`pocket months FILE` prints each month's total, oldest first, as in `2026-03  19.40`."
          - The README describes both.
        needs: [node]
        questions: []
        size: medium
        changesBehaviour: true
        assumptions: [CSV rows keep the order of the file., A month with no expenses is left out.]

planner-1.1:
  - - name: submit
      arguments:
        tasks:
          - id: T1
            title: Format expenses as CSV
            brief: In src/csv.js, export toCsv(expenses), which returns the lines joined by newlines. Use money().
            files: [src/csv.js, test/csv.test.js]
            acceptance: ["toCsv gives the header date,amount,note and a row each.", A spreadsheet opens it correctly.]
            changesBehaviour: true
          - id: T2
            title: Total expenses by month
            brief: In src/months.js, export byMonth(expenses), which returns lines such as "2026-03  19.40".
            files: [src/months.js, test/months.test.js]
            acceptance: ["byMonth gives each month's total, oldest first, as in `2026-03  19.40`."]
            changesBehaviour: true
          - id: T3
            title: Describe the new commands
            brief: Add `csv FILE` and `months FILE` to README.md, in the manner of `total`.
            files: [README.md]
            acceptance: [The README describes csv and months.]
            changesBehaviour: false
            tier: economy
          - id: T4
            title: Add both commands to the CLI
            brief: Add toCsv of src/csv.js as `csv`, and byMonth of src/months.js as `months`, to src/cli.js.
            files: [src/cli.js, test/cli.test.js]
            acceptance: [Both commands work on expenses.txt., The usage line names them.]
            changesBehaviour: true
            dependsOn: [T1, T2]

T1/implementer-1:
  - - { name: read, arguments: { path: src/expenses.js } }
  - - name: write
      arguments:
        path: src/csv.js
        content: |
          import { money } from './expenses.js';

          export function toCsv(expenses) {
            const rows = expenses.map(({ date, cents, note }) => [date, money(cents), note].join(','));
            return ['date,amount,note', ...rows].join('\n');
          }
    - name: write
      arguments:
        path: test/csv.test.js
        content: |
          import assert from 'node:assert/strict';
          import { test } from 'node:test';
          import { toCsv } from '../src/csv.js';

          const row = (note) => toCsv([{ date: '2026-03-02', cents: 450, note }]);

          test('writes a header and a row', () => {
            assert.equal(row('Coffee'), 'date,amount,note\n2026-03-02,4.50,Coffee');
          });
    - { name: bash, arguments: { command: npm test } }
  - - name: submit
      arguments:
        status: completed
        summary: Add toCsv, which writes a header and one row for each expense.
        files: [src/csv.js, test/csv.test.js]
        commitSubject: Format expenses as CSV
        tests: [{ criterion: 1, names: [writes a header and a row] }]
  - - name: edit
      arguments:
        path: src/csv.js
        old: export function toCsv
        new: |-
          const field = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

          export function toCsv
    - { name: edit, arguments: { path: src/csv.js, old: "money(cents), note]", new: "money(cents), field(note)]" } }
    - name: edit
      arguments:
        path: test/csv.test.js
        old: test('writes a header
        new: |-
          test('quotes a note that holds a comma or a quote', () => {
            assert.equal(row('Pizza, 12"'), 'date,amount,note\n2026-03-02,4.50,"Pizza, 12"""');
          });

          test('writes a header
    - { name: bash, arguments: { command: npm test } }
  - - name: submit
      arguments:
        status: completed
        summary: Add toCsv, which writes a header and one row for each expense. Notes are quoted where CSV needs it.
        files: [src/csv.js, test/csv.test.js]
        commitSubject: Format expenses as CSV
        tests:
          - { criterion: 1, names: [writes a header and a row] }
          - { criterion: 2, names: [quotes a note that holds a comma or a quote] }

T1/reviewer-1.1:
  - - { name: read, arguments: { path: expenses.txt } }
  - - name: submit
      arguments:
        verdict: fail
        issues:
          - { severity: major, description: A comma in a note splits it over two columns. }
        feedback: expenses.txt has such a note. Quote the field in src/csv.js, double its quotes, and test that.
        confidence: high
  # The second review continues the first.
  - - name: submit
      arguments:
        { verdict: pass, issues: [], feedback: "Notes are now quoted, and a test covers it.", confidence: high }

T2/implementer-1:
  - - { name: read, arguments: { path: src/expenses.js } }
  - - name: write
      arguments:
        path: src/months.js
        content: |
          import { money, total } from './expenses.js';

          export function byMonth(expenses) {
            const months = [...new Set(expenses.map(({ date }) => date.slice(0, 7)))].sort();
            const totalOf = (month) => total(expenses.filter(({ date }) => date.startsWith(month)));
            return months.map((month) => `${month}  ${money(totalOf(month))}`).join('\n');
          }
    - name: write
      arguments:
        path: test/months.test.js
        content: |
          import assert from 'node:assert/strict';
          import { test } from 'node:test';
          import { parse } from '../src/expenses.js';
          import { byMonth } from '../src/months.js';

          test('totals each month, oldest first', () => {
            const expenses = parse('2026-01-05 1.00 a\n2025-12-31 2.25 b\n2026-01-20 3.00 c');
            assert.equal(byMonth(expenses), '2025-12  2.25\n2026-01  4.00');
          });
    - { name: bash, arguments: { command: npm test } }
  - - name: submit
      arguments:
        status: completed
        summary: Add byMonth, which lists each month's total, oldest first.
        files: [src/months.js, test/months.test.js]
        commitSubject: Total expenses by month
        tests: [{ criterion: 1, names: ["totals each month, oldest first"] }]

T2/reviewer-1.1:
  - - name: submit
      arguments:
        verdict: pass
        issues: [{ severity: minor, description: byMonth goes through all expenses once for each month. }]
        feedback: It meets the criterion.
        confidence: high

T3/implementer-1:
  - - { name: read, arguments: { path: README.md } }
  - - name: edit
      arguments:
        path: README.md
        old: "`node src/cli.js total FILE` prints their sum."
        new: |-
          - `node src/cli.js total FILE` prints their sum.
          - `node src/cli.js months FILE` prints each month's total, oldest first.
          - `node src/cli.js csv FILE` prints them as CSV, for a spreadsheet.
    - name: submit
      arguments:
        status: completed
        summary: List the csv and months commands beside total.
        files: [README.md]
        commitSubject: Describe the csv and months commands

T4/implementer-1:
  - - { name: read, arguments: { path: src/cli.js } }
  - - name: edit
      arguments:
        path: src/cli.js
        old: import { money, parse, total } from './expenses.js';
        new: |-
          import { toCsv } from './csv.js';
          import { money, parse, total } from './expenses.js';
          import { byMonth } from './months.js';
    - { name: edit, arguments: { path: src/cli.js, old: "\n};", new: "\n  months: byMonth,\n  csv: toCsv,\n};" } }
    - name: write
      arguments:
        path: test/cli.test.js
        content: |
          import assert from 'node:assert/strict';
          import { spawnSync } from 'node:child_process';
          import { test } from 'node:test';

          const pocket = (...args) => spawnSync(process.execPath, ['src/cli.js', ...args], { encoding: 'utf8' });

          test('months and csv read the file', () => {
            assert.equal(pocket('months', 'expenses.txt').stdout, '2026-03  19.40\n2026-04  52.00\n');
            assert.match(pocket('csv', 'expenses.txt').stdout, /^date,amount,note\n2026-04-01,52.00,/);
          });

          test('the usage line names every command', () => {
            assert.match(pocket().stderr, /total\|months\|csv/);
          });
    - { name: bash, arguments: { command: npm test } }
  - - name: submit
      arguments:
        status: completed
        summary: Offer toCsv and byMonth as commands, and test them through the CLI.
        files: [src/cli.js, test/cli.test.js]
        commitSubject: Add the csv and months commands
        tests:
          - { criterion: 1, names: [months and csv read the file] }
          - { criterion: 2, names: [the usage line names every command] }

T4/reviewer-1.1:
  - - name: submit
      arguments: { verdict: pass, issues: [], feedback: Both commands are wired in and tested., confidence: high }

verifier-1.1:
  - - { name: bash, arguments: { command: node src/cli.js csv expenses.txt && node src/cli.js months expenses.txt } }
  - - name: submit
      arguments:
        met: true
        evidence: >-
          Ran both commands on expenses.txt. csv prints the header and quotes the note with a comma; months prints
          2026-03  19.40 before April. The README lists both.
        findings: []

learner:
  - - name: submit
      arguments:
        lessons:
          - text: Notes in expenses.txt can hold commas and quotes, so escape them in any format that is written out.
            category: pitfall
            severity: medium
            event: 1
            paths: [src/**]
