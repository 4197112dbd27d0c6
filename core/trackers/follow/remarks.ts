import { z } from 'zod';
import { visible } from '../../reports/tracker-text.js';
import { commentShape, type Pull, readMark, text } from '../github/api.js';
import { mayWrite } from '../github/authors.js';
import type { PullJob } from '../github/push.js';
import type { Remark } from './rule.js';

export interface GitHubRemark extends Remark {
  author: string;
  text: string;
  /** Set for a comment on some lines: the id of its thread's first comment, and those lines. */
  thread?: { id: number; place: string; lines: string };
}

export const remarkShape = commentShape.extend({
  state: text,
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
  start_line: z.number().nullish(),
  original_line: z.number().nullish(),
  diff_hunk: text,
});
type Written = z.output<typeof remarkShape>;

function threadOf({ id, in_reply_to_id, path, start_line, line, original_line, diff_hunk }: Written) {
  const lines = [start_line, line ?? original_line].filter(Boolean).join('-');
  return { id: in_reply_to_id ?? id, place: lines ? `${path}:${lines}` : path, lines: diff_hunk };
}

/** All that has been said on a pull request. Each list is oldest first. */
export async function readRemarks(job: PullJob, pull: Pull): Promise<GitHubRemark[]> {
  const { api, target, sync } = job;
  const list = (kind: string, name: string) =>
    api.list(`/repos/${target.repo}/${kind}/${pull.number}/${name}`, remarkShape);
  const reviews = await list('pulls', 'reviews');
  // The token's own user is shown the review that they are still writing.
  const withheld = new Set(reviews.filter(({ state }) => /^(PENDING|DISMISSED)$/.test(state)).map(({ id }) => id));
  const lists = {
    review: reviews.filter(({ id }) => !withheld.has(id)),
    comment: await list('issues', 'comments'),
    line: (await list('pulls', 'comments')).filter((each) => !withheld.has(each.pull_request_review_id ?? 0)),
  };
  // A rerun was given what had been said before it began.
  const since = target.continues ? sync.build.record.createdAt.getTime() : 0;
  const team = new Map<string, boolean>(target.fork && pull.user ? [[pull.user.login, true]] : []);

  async function whose({ user, body, author_association }: Written): Promise<Remark['by']> {
    if (!user) return 'other';
    // The token may be a person's own, so ours are known by their mark. But a stranger can copy that.
    const isMarked = readMark(body) !== undefined;
    if (isMarked && user.login === pull.user?.login) return 'nightyard';
    if (user.type === 'Bot') return 'other';
    if (!team.has(user.login)) team.set(user.login, await mayWrite(api, target.repo, user.login, author_association));
    if (!team.get(user.login)) return 'other';
    return isMarked ? 'nightyard' : 'team';
  }

  const remarks: GitHubRemark[] = [];
  for (const [kind, all] of Object.entries(lists))
    for (const each of all) {
      const [said, approves] = [visible(each.body), each.state === 'APPROVED'];
      if ((!said && !approves) || Date.parse(each.submitted_at || each.created_at) < since) continue;
      remarks.push({
        key: `${kind} ${each.id}`,
        by: await whose(each),
        approves,
        author: each.user?.login ?? '',
        text: said,
        ...(kind === 'line' && { thread: threadOf(each) }),
      });
    }
  return remarks;
}
