import { describe, expect, test } from 'vitest';
import { latestRows, parseLog, recordsFor, rowsOf } from '../../core/learning/decision-log.js';
import { decisionDraft } from '../../workflows/schemas/evidence.js';
import { decision } from '../support/large.js';

const logged = (entries, log = []) =>
  entries.reduce((grown, [phase, by, more]) => grown.concat(recordsFor(grown, phase, by, decision(more))), log);
const idsOf = (log) => log.map(({ record }) => record.decision_id);

describe('the decision log', () => {
  test("takes five rows a phase from agents and 25 in all, and always a person's", () => {
    const full = logged([...Array(6).fill([2, 'architect']), [2, 'user'], [1, 'product']]);
    expect(idsOf(full)).toEqual(['D-2-01', 'D-2-02', 'D-2-03', 'D-2-04', 'D-2-05', 'D-2-06', 'D-1-01']);

    const crowded = logged([...Array(18).fill([4, 'user']), [1, 'product'], [4, 'user']], full);
    expect(idsOf(crowded).slice(-2)).toEqual(['D-4-18', 'D-4-19']);
  });

  test('does not count the rows of the repository, and numbers on from them', () => {
    const inherited = logged(Array(5).fill([2, 'architect'])).map((entry) => ({ ...entry, origin: 'repository' }));
    expect(idsOf(logged([[2, 'architect']], inherited)).at(-1)).toBe('D-2-06');
  });

  test('resolves a superseded row by a new record', () => {
    const log = logged([
      [2, 'architect'],
      [4, 'implementer of A', { supersedes: 'D-2-01' }],
    ]);
    expect(log.map(({ record }) => record.status)).toEqual(['open', 'open', 'resolved']);
    expect(rowsOf(log).map((row) => `${row.decision_id} ${row.status}`)).toEqual(['D-2-01 resolved', 'D-4-01 open']);
  });

  test('resolves a superseded row even when its phase is full', () => {
    const log = logged([...Array(5).fill([2, 'architect']), [2, 'architect', { supersedes: 'D-2-02' }]]);
    expect(rowsOf(log).map(({ status }) => status)).toEqual(['open', 'resolved', 'open', 'open', 'open']);
  });

  test('gives a resumed agent its latest five rows', async () => {
    const records = async () => logged(Array(7).fill([4, 'user']));
    const rows = await latestRows({ ledger: { decisions: { records } } });
    expect(rows.match(/^D-4-\d+/gm)).toEqual(['D-4-03', 'D-4-04', 'D-4-05', 'D-4-06', 'D-4-07']);
  });

  test('is read without its malformed lines', () => {
    const [{ record }] = logged([[1, 'anyone at all']]);
    const text = ['\ufeff', JSON.stringify(record), '{"decision_id": "D-1-02"}', '', '{"cut', '[]'].join('\r\n');
    expect(parseLog(text)).toEqual({ records: [record], skipped: [3, 5, 6] });
  });

  const [other] = decision().rejected_alternatives;
  test.for([
    [Array(4).fill(other), 'at most 3 alternatives'],
    [[{ ...other, reason: 'One. Two. Three.' }], 'at most 2 sentences'],
    [[{ ...other, revisit_criterion: 'Load grows. Or not.' }], 'one sentence'],
  ])('refuses alternatives that are too many or too long', ([rejected_alternatives, fault]) => {
    expect(decisionDraft.safeParse(decision({ rejected_alternatives })).error.message).toContain(fault);
  });
});
