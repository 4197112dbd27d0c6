import type { WatchEntry } from '../../workflows/schemas/queue.js';
import type { LedgerStore } from '../ledger/store.js';
import type { Watch } from '../ledger/watches.js';
import { judgeIssue } from './labels.js';

/** A poll of many new issues takes a while, so a watch counts as silent only well after its next poll was due. */
const SILENCE_MS = 10 * 60_000;
const SILENT = 'It is not being polled. Its worker must be running, and `nightyard queue watch` starts it anew.';

export async function describeWatch(
  ledger: LedgerStore,
  { id, source, repo, everyMs, addedAt, state }: Watch,
): Promise<WatchEntry> {
  const { label, tracker, name } = source;
  const { polledAt = null, problem = null, notBefore = 0 } = state;
  const lastSign = polledAt ? Date.parse(polledAt) : addedAt.getTime();
  const isSilent = Date.now() > Math.max(lastSign, notBefore) + everyMs + SILENCE_MS;
  const ignored = (await ledger.watches.issues(id)).flatMap(({ key, history }) => {
    const verdict = judgeIssue(history, tracker);
    return history.state === 'labelled' && verdict.kind === 'leave' ? [{ issue: key, reason: verdict.reason }] : [];
  });
  return {
    label,
    tracker,
    name,
    repo,
    everySeconds: everyMs / 1000,
    polledAt,
    problem: isSilent ? SILENT : problem,
    ignored,
  };
}

export const listWatches = async (ledger: LedgerStore): Promise<WatchEntry[]> =>
  Promise.all((await ledger.watches.list()).map((watch) => describeWatch(ledger, watch)));
