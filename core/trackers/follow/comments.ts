import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { neutralizeForTrackers } from '../../reports/tracker-text.js';
import type { GitHubComment, Pull } from '../github/api.js';
import { issuePath } from '../github/api.js';
import { findOurs } from '../github/authors.js';
import { commentMark } from '../github/bodies.js';
import type { PullJob } from '../github/push.js';
import type { SyncContext } from '../sync-context.js';
import { remarkShape } from './remarks.js';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_COMMENT = 60_000;

// The answer to a write can be lost, so each of these first looks for a comment with its mark.

const markFor = (sync: SyncContext, place: string) => `${commentMark(sync)}<!-- ${place} -->`;

const bodyOf = (sync: SyncContext, place: string, text: string) =>
  `${markFor(sync, place)}\n\n${truncate(neutralizeForTrackers(sync, sync.build.mask(text)), MAX_COMMENT)}`;

function findWritten({ api, target, sync }: PullJob, pull: Pull, place: string, all: GitHubComment[]) {
  const marked = all.filter(({ body }) => body.startsWith(markFor(sync, place)));
  return findOurs(api, target.repo, marked, pull.user?.login);
}

/** Keeps one comment on the pull request for each `place`, and rewrites it if its text changes. */
export function putPullComment(job: PullJob, pull: Pull, place: string, text: string): Promise<void> {
  const { api, target, sync } = job;
  const [issue, body] = [`${target.repo}#${pull.number}`, bodyOf(sync, place, text)];
  return sync.onChange(`comment/${place}`, body, async () => {
    const all = await api.list(`${issuePath(issue)}/comments`, remarkShape);
    await api.putComment(issue, await findWritten(job, pull, place, all), body);
  });
}

/** Replies once in a review thread, unless that has been deleted. */
export function replyOnce(job: PullJob, pull: Pull, thread: number, text: string): Promise<void> {
  const { api, target, sync } = job;
  const [path, place] = [`/repos/${target.repo}/pulls/${pull.number}/comments`, `thread-${thread}`];
  return sync.onChange(place, true, async () => {
    const all = await api.list(path, remarkShape);
    if (all.some(({ id }) => id === thread) && !(await findWritten(job, pull, place, all)))
      await api.write('POST', `${path}/${thread}/replies`, { body: bodyOf(sync, place, text) });
  });
}
