import type { CheckRun, DisputeRecord, EvidenceStore, ReviewRecord } from '../evidence.js';
import { type Database, json } from './database.js';

export const evidenceStore = ({ query }: Database): EvidenceStore => ({
  async addReview(build, review) {
    const { task, attempt, kind, role, model, verdict, confidence, escalated, durationMs, commit, issues } = review;
    const counts = ['critical', 'major', 'minor'].map(
      (level) => issues.filter(({ severity }) => severity === level).length,
    );
    await query(
      `insert into reviews (build, task, attempt, kind, role, model, verdict, critical, major, minor,
         confidence, escalated, duration_ms, commit, issues, feedback)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`,
      ...[build, task, attempt, kind, role, model, verdict, ...counts],
      ...[confidence, escalated, durationMs, commit, json(issues), review.feedback],
    );
  },

  reviews: (build, task) =>
    query<ReviewRecord>(
      `select task, attempt, kind, role, model, verdict, confidence, escalated, duration_ms as "durationMs", commit, issues, feedback
       from reviews where build = $1 and ($2::text is null or task = $2) order by serial`,
      build,
      task,
    ),

  async addDispute(build, { task, implementer, panel }) {
    await query(
      'insert into disputes (build, task, implementer, panel) values ($1, $2, $3, $4)',
      build,
      task,
      implementer,
      panel,
    );
  },

  disputes: (build) =>
    query<DisputeRecord>('select task, implementer, panel from disputes where build = $1 order by serial', build),

  async addCheckRun(build, { tree, command, fresh, outcome, exitCode, durationMs, failures, output }) {
    await query(
      `insert into check_runs (build, tree, command, fresh, outcome, exit_code, duration_ms, failures, output)
       values ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
      ...[build, tree, command, fresh, outcome, exitCode, durationMs, json(failures), output],
    );
  },

  async longestCheck(build) {
    const sql = `select max(duration_ms) as longest from check_runs where build = $1 and outcome <> 'could-not-run'`;
    return (await query<{ longest: number | null }>(sql, build))[0]?.longest ?? 0;
  },

  checkRuns: (build, tree) =>
    query<CheckRun>(
      `select tree, command, fresh, outcome, exit_code as "exitCode", duration_ms as "durationMs", failures, output
       from check_runs where build = $1 and ($2::text is null or tree = $2) order by serial`,
      build,
      tree,
    ),
});
