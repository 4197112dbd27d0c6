import type { EvidenceStore } from '../evidence.js';
import { type Database, json } from './database.js';

export const REVIEW_COLUMNS =
  'task, attempt, kind, role, model, verdict, confidence, escalated, duration_ms as "durationMs", commit, issues, feedback';

export const evidenceStore = ({ query, value, insert }: Database): EvidenceStore => ({
  addReview(build, { task, attempt, kind, role, model, verdict, confidence, escalated, commit, issues, ...review }) {
    const count = (level: string) => issues.filter(({ severity }) => severity === level).length;
    const counts = { critical: count('critical'), major: count('major'), minor: count('minor') };
    const row = { build, task, attempt, kind, role, model, verdict, confidence, escalated, commit, ...counts };
    return insert('reviews', {
      ...row,
      duration_ms: review.durationMs,
      issues: json(issues),
      feedback: review.feedback,
    });
  },

  reviews: (build, task) =>
    query(
      `select ${REVIEW_COLUMNS} from reviews where build = $1 and ($2::text is null or task = $2) order by serial`,
      ...[build, task],
    ),

  addDispute: (build, { task, implementer, panel }) => insert('disputes', { build, task, implementer, panel }),

  disputes: (build) => query('select task, implementer, panel from disputes where build = $1 order by serial', build),

  addCheckRun(build, { tree, command, fresh, outcome, exitCode, durationMs, failures, output, tests, testCases }) {
    const results = { tests: json(tests), test_cases: json(testCases) };
    const row = { build, tree, command, fresh, outcome, output, ...results };
    return insert('check_runs', { ...row, exit_code: exitCode, duration_ms: durationMs, failures: json(failures) });
  },

  async longestCheck(build) {
    const sql = `select max(duration_ms) from check_runs where build = $1 and outcome <> 'could-not-run'`;
    return (await value<number | null>(sql, build)) ?? 0;
  },

  checkRuns: (build, tree) =>
    query(
      `select tree, command, fresh, outcome, exit_code as "exitCode", duration_ms as "durationMs", failures, output,
         tests, test_cases as "testCases"
       from check_runs where build = $1 and ($2::text is null or tree = $2) order by serial`,
      ...[build, tree],
    ),
});
