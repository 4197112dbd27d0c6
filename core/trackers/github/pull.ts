import { z } from 'zod';
import { hasEnded } from '../../../workflows/schemas/vocabulary.js';
import { neutralizeForTrackers } from '../../reports/tracker-text.js';
import { isRefusal } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import {
  commentShape,
  type GitHubComment,
  isPullFor,
  issuePath,
  type Pull,
  pullRequestOf,
  pullShape,
  readMark,
  repoOf,
  WATCH,
} from './api.js';
import { findOurs } from './authors.js';
import { commentMark, issueComment, pullBody } from './bodies.js';
import { assertBaseKept, type PullJob, pushNew, pushOnto } from './push.js';

/** A build that a person has rejected or cancelled pushes nothing, and only brings up to date what is there. */
const PUSHING_STATES = ['done', 'stale', 'failed'];

/** Once a build has ended or gone stale, pushes its branch and keeps one pull request, or comments if nothing landed. */
export async function syncPull(job: PullJob): Promise<void> {
  const { api, target, sync } = job;
  const { state, tip, base } = sync.status;
  const known = sync.state.pullRequest?.number ?? target.continues?.number;
  const hasStopped = state === 'stale' || hasEnded(state);
  // While the build runs, only the pull request that it continues is read, and only once.
  if (!hasStopped && sync.state.pullRequest) return;
  const hasNewWork = PUSHING_STATES.includes(state) && tip !== (sync.recall('pushed') ?? base);
  let pull = known === undefined ? undefined : await api.get(`/repos/${target.repo}/pulls/${known}`, pullShape);
  if (pull) await sync.save({ pullRequest: pullRequestOf(pull) });
  if (!hasStopped) return;
  if (pull && pull.state !== 'open') {
    if (!hasNewWork) return tip === base && !sync.recall('pushed') ? comment(job) : undefined;
    // What has landed since a draft was merged needs a pull request of its own. One that was closed was not wanted.
    if (!pull.merged_at)
      return sync.note(
        `${pull.html_url} is closed, so the work is not pushed. If you want it, reopen that and run: nightyard sync ${sync.build.id}`,
      );
    pull = undefined;
  }
  if (!pull && !hasNewWork) return comment(job);
  if (!PUSHING_STATES.includes(state) && !sync.recall('pushed')) return;

  if (hasNewWork) await assertBaseKept(job);
  if (pull && hasNewWork) await pushOnto(job, pull.head.ref);
  pull ??= await findOrOpen(job, await pushNew(job));
  if (!pull) return;
  await sync.save({ pullRequest: pullRequestOf(pull), ...(hasNewWork && { carried: carriedWith(sync, pull) }) });
  await sync.remember('pushed', hasNewWork ? tip : (sync.recall('pushed') ?? base));
  await sync.note(`The pull request is ${pull.html_url}`);
  await updatePull(job, pull);
}

const carriedWith = ({ status, state }: SyncContext, { number }: Pull): Record<string, number> => ({
  ...Object.fromEntries(status.tasks.filter((task) => task.state === 'landed').map(({ id }) => [id, number])),
  ...state.carried,
});

function titleOf(sync: SyncContext): string {
  const { tracking, state } = sync;
  const key = tracking.jira?.ticket?.key ?? state.epic?.key;
  return neutralizeForTrackers(sync, key ? `${key}: ${tracking.title}` : tracking.title);
}

/** Returns nothing if another build of the issue has a pull request open. */
async function findOrOpen({ api, target, sync }: PullJob, head: string): Promise<Pull | undefined> {
  const { repo } = target;
  const path = `/repos/${repo}/pulls`;
  const label = `${(target.fork ?? repo).split('/')[0]}:${head}`;
  const found = await api.list(path, pullShape, { head: label, state: 'all' });
  const own = found.find(
    (pull) => pull.head.ref === head && (pull.state === 'open' || pull.head.sha === sync.status.tip),
  );
  if (own) return own;

  const base =
    target.base ?? (await api.get(`/repos/${repo}`, z.object({ default_branch: z.string() }))).default_branch;
  const fields = { head: target.fork ? label : head, base, title: titleOf(sync), body: await pullBody(sync, target) };
  const draft = sync.status.state !== 'done';
  const open = () =>
    api.send('POST', path, { ...fields, draft }, pullShape).catch((error: unknown) => {
      // Not every GitHub plan has drafts. The body still says that the build stopped short.
      if (!draft || !isRefusal(error, 422) || !/draft/i.test(error.message)) throw error;
      return api.send('POST', path, fields, pullShape);
    });
  const { ticket, work } = sync.tracking;
  if (!ticket) return open();
  const pull = await sync.build.ledger.watches.alone(ticket.url, async () => {
    const isOfIssue = (each: Pull) => isPullFor(each, work, target.fork ?? repo);
    return (await api.list(path, pullShape, { state: 'open' })).find(isOfIssue) ?? open();
  });
  if (pull.head.ref === head) return pull;
  await sync.note(
    `${pull.html_url} is open for this issue already, so the work stays on the branch ${head}. To have it instead, close that and run: nightyard sync ${sync.build.id}`,
  );
  return undefined;
}

async function updatePull({ api, target, sync }: PullJob, pull: Pull): Promise<void> {
  if (pull.state !== 'open') return;
  const [title, body] = [titleOf(sync), await pullBody(sync, target)];
  await sync.onChange(`pull/${pull.number}`, [title, body], async () => {
    if (pull.body !== body || pull.title !== title)
      await api.write('PATCH', `/repos/${target.repo}/pulls/${pull.number}`, { title, body });
  });
  const draft = sync.status.state !== 'done';
  await sync.onChange(`draft/${pull.number}`, draft, async () => {
    if (Boolean(pull.draft) === draft) return;
    try {
      await api.setDraft(pull, draft);
      await sync.save({ pullRequest: pullRequestOf({ ...pull, draft }) });
    } catch (error) {
      if (!draft || !isRefusal(error)) throw error;
      await sync.note(`The pull request is unfinished, but could not be made a draft. ${error.message}`);
    }
  });
}

/** Keeps one comment for each build, and rewrites it if the build stops again. A watch's comment serves instead. */
async function comment({ api, target: { issue }, sync }: PullJob): Promise<void> {
  if (!issue || !(PUSHING_STATES.includes(sync.status.state) || sync.recall('comment'))) return;
  if (await sync.build.ledger.watches.shows(sync.build.id)) return;
  const body = issueComment(sync);
  await sync.onChange('comment', body, async () => {
    const path = `${issuePath(issue)}/comments`;
    // A build whose label is no longer watched takes over the comment that names it.
    const isMarked = ({ body: text }: GitHubComment) =>
      text.startsWith(commentMark(sync)) || (readMark(text)?.build === WATCH && text.includes(` ${sync.build.id}`));
    const own = await findOurs(api, repoOf(issue), (await api.list(path, commentShape)).filter(isMarked));
    await api.putComment(issue, own, body);
    await sync.note(`Nothing has landed, so ${issue} has a comment in place of a pull request.`);
  });
}
