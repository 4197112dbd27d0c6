import type { IssueHistory, LabelledIssue, WatchSource } from '../ledger/watches.js';
import { hash } from '../system/hash.js';

type Labelling = LabelledIssue['labelling'];

export type Verdict =
  | { kind: 'build'; labelling: Labelling }
  | { kind: 'hold'; labelling: Labelling; reason: string }
  /** Nobody on the team has asked for the issue, or they no longer do. */
  | { kind: 'leave'; reason: string };

const ENDS = { unlabelled: 'The label was taken off.', closed: 'The issue was closed.', deleted: 'The issue is gone.' };
const OUTSIDER = { GitHub: 'has no write access', Jira: 'is not in the setting jira.team' };

/** Trackers give times in whole seconds, so what has the labelling's own time may have come after it. */
export const isSince = (at: string, since: string): boolean => !(Date.parse(at) < Date.parse(since));

/** A label vouches for the text that the issue had then, and for what the team has made of it since. */
export function judgeIssue({ state, labelling, edits }: IssueHistory, tracker: WatchSource['tracker']): Verdict {
  if (state !== 'labelled') return { kind: 'leave', reason: ENDS[state] };
  if (!labelling) return { kind: 'leave', reason: `${tracker} does not say who labelled it. Label it again.` };
  if (!labelling.isTeam)
    return { kind: 'leave', reason: `It was labelled by ${labelling.by}, who ${OUTSIDER[tracker]}.` };
  const edit = edits.find(({ at, isTeam }) => !isTeam && isSince(at, labelling.at));
  if (!edit) return { kind: 'build', labelling };
  const reason = `${edit.by}, who ${OUTSIDER[tracker]}, edited the issue after it was labelled. Read it, and then take the label off and put it on again.`;
  return { kind: 'hold', labelling, reason };
}

/** The id is made from the labelling, so however often that is seen, it makes one item and one build. */
export function itemIdOf({ source, key, labelling }: LabelledIssue): string {
  const name = key.replace(/^.*#/, 'issue-').toLowerCase();
  return `${name}-${hash(`${source.site.api} ${key.toLowerCase()} ${labelling.id}`).slice(0, 6)}`;
}

export interface IssueFacts {
  /** The item that the issue's labelling calls for, if it calls for one, and why that may not start yet. */
  wanted: { id: string; holdFor: string | undefined } | undefined;
  /** The issue's latest item. It is `over` once its build has ended or it has been taken out of the queue. */
  item: { id: string; stage: 'queued' | 'starting' | 'building' | 'over'; heldFor: string | undefined } | undefined;
}

export type IssueStep = 'add' | 'hold' | 'release' | 'withdraw' | 'cancel' | 'none';

/** What to do next about an issue. An item is added only when the one before it is over. */
export function nextStep({ wanted, item }: IssueFacts): IssueStep {
  if (item && item.id === wanted?.id) {
    // A build has read the issue once and for all, so a later edit does not concern it.
    if (item.stage !== 'queued' || item.heldFor === wanted.holdFor) return 'none';
    return wanted.holdFor === undefined ? 'release' : 'hold';
  }
  if (item?.stage === 'queued') return 'withdraw';
  if (item?.stage === 'building') return 'cancel';
  return wanted && item?.stage !== 'starting' ? 'add' : 'none';
}
