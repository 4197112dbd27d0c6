import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { text } from '../github/api.js';
import type { PullJob } from '../github/push.js';
import { isRefusal } from '../http.js';
import type { Check } from './rule.js';

const MAX_LOG = 12_000;

export interface GitHubCheck extends Check {
  /** What the check says of itself. */
  summary: string;
  /** The id of its job, if it ran in Actions. No other service's log can be read with GitHub's token. */
  job?: number | undefined;
}

const runShape = z
  .object({
    id: z.number(),
    name: z.string(),
    status: z.string(),
    conclusion: text,
    app: z.object({ slug: text }).nullish(),
    output: z.object({ title: text, summary: text, text }),
  })
  .transform(
    ({ id, name, status, conclusion, app, output }): GitHubCheck => ({
      name,
      state: status !== 'completed' ? 'pending' : /^(failure|timed_out)$/.test(conclusion) ? 'failed' : 'other',
      summary: [output.title, output.summary, output.text].filter(Boolean).join('\n'),
      job: app?.slug === 'github-actions' ? id : undefined,
    }),
  );

const statusShape = z.object({ context: z.string(), state: z.string(), description: text }).transform(
  ({ context: name, state, description: summary }): GitHubCheck => ({
    name,
    state: state === 'pending' ? 'pending' : state === 'success' ? 'other' : 'failed',
    summary,
  }),
);

/** A token may lack the right to read checks, statuses or logs. That must not keep reviews from being answered. */
async function ifPermitted<T>({ sync }: PullJob, what: string, reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!isRefusal(error, 403, 404, 410)) throw error;
    await sync.note(
      `GitHub does not show ${what}. The token needs read access to checks, commit statuses and actions.`,
    );
    return undefined;
  }
}

/** The latest check runs and statuses of a commit or a branch. */
export async function readChecks(job: PullJob, ref: string): Promise<GitHubCheck[]> {
  const path = `/repos/${job.target.repo}/commits/${encodeURIComponent(ref)}`;
  const runs = z.object({ check_runs: z.array(runShape) }).transform((page) => page.check_runs);
  const statuses = z.object({ statuses: z.array(statusShape) }).transform((page) => page.statuses);
  return [
    ...((await ifPermitted(job, 'the check runs', job.api.pages(`${path}/check-runs`, runs))) ?? []),
    ...((await ifPermitted(job, 'the commit statuses', job.api.pages(`${path}/status`, statuses))) ?? []),
  ];
}

/** The part of a job's log that leads up to its last error. What follows that is only the job cleaning up. */
export function endOfLog(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /, ''));
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  const kept = (last < 0 ? lines : lines.slice(0, last + 1)).join('\n').trim();
  return kept.length > MAX_LOG ? `[The start is left out.]\n${kept.slice(-MAX_LOG).replace(/^.*\n/, '')}` : kept;
}

export async function readLog(job: PullJob, { summary, job: id }: GitHubCheck): Promise<string> {
  const path = `/repos/${job.target.repo}/actions/jobs/${id}/logs`;
  const log = id === undefined ? undefined : await ifPermitted(job, "a job's log", job.api.download(path));
  // A secret that is cut in two would no longer be recognised.
  const { mask } = job.sync.build;
  return [truncate(mask(summary), MAX_LOG / 2), log && endOfLog(mask(log))].filter(Boolean).join('\n');
}
