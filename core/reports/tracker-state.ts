import type { Status } from '../../workflows/schemas/status.js';
import type { LedgerStore } from '../ledger/store.js';
import type { TrackerState, Tracking } from '../ledger/tracking.js';
import { followingStatus } from './rounds.js';
import { neutralizeForTrackers } from './tracker-text.js';

export const readTracking = ({ content }: LedgerStore, build: string): Promise<Tracking | undefined> =>
  content.get(build, 'tracking', 'tracking');

export const readState = async ({ content }: LedgerStore, build: string): Promise<TrackerState> =>
  (await content.get(build, 'tracker-state', 'tracker-state')) ?? { asked: 0, problems: {} };

/** Returns the function that makes a build's text safe for its trackers to read. */
export async function readMentionNeutralizer(ledger: LedgerStore, build: string): Promise<(text: string) => string> {
  const [tracking, state] = [await readTracking(ledger, build), await readState(ledger, build)];
  return (text) => (tracking ? neutralizeForTrackers({ tracking, state }, text) : text);
}

/** What trackers add to a build's status. */
export async function trackerStatus(ledger: LedgerStore, build: string): Promise<Partial<Status>> {
  const tracking = await readTracking(ledger, build);
  const { pullRequest, epic, problems, following } = await readState(ledger, build);
  return {
    ...(pullRequest && { pullRequest, branch: pullRequest.branch }),
    ...(tracking?.github?.follow && { following: await followingStatus(ledger, build, following) }),
    trackers: {
      ...(tracking?.ticket && { issue: tracking.ticket.url }),
      ...(epic && { epic: epic.url }),
      problems: Object.values(problems).map(({ text }) => text),
    },
  };
}
