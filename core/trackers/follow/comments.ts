import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { neutralizeForTrackers } from '../../reports/tracker-text.js';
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

/** Keeps one comment on the pull request for each `place`, and rewrites it if its text changes. */
export function keepComment({ api, target, sync }: PullJob, pull: number, place: string, text: string): Promise<void> {
  const [issues, body] = [`/repos/${target.repo}/issues`, bodyOf(sync, place, text)];
  return sync.onChange(`comment/${place}`, body, async () => {
    const all = await api.list(`${issues}/${pull}/comments`, remarkShape);
    const own = all.find((each) => each.body.startsWith(markFor(sync, place)));
    if (!own) await api.write('POST', `${issues}/${pull}/comments`, { body });
    else if (own.body !== body) await api.write('PATCH', `${issues}/comments/${own.id}`, { body });
  });
}

/** Replies once in a review thread, unless that has been deleted. */
export function replyOnce({ api, target, sync }: PullJob, pull: number, thread: number, text: string): Promise<void> {
  const [path, place] = [`/repos/${target.repo}/pulls/${pull}/comments`, `thread-${thread}`];
  return sync.onChange(place, true, async () => {
    const all = await api.list(path, remarkShape);
    if (all.some(({ id }) => id === thread) && !all.some(({ body }) => body.startsWith(markFor(sync, place))))
      await api.write('POST', `${path}/${thread}/replies`, { body: bodyOf(sync, place, text) });
  });
}
