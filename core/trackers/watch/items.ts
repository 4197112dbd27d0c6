import { hasEnded } from '../../../workflows/schemas/vocabulary.js';
import type { Home } from '../../config/home.js';
import { forgetSecrets, queueOwner, readSecrets, watchOwner, writeSecrets } from '../../config/secrets.js';
import { NEVER } from '../../ledger/queue.js';
import type { LedgerStore } from '../../ledger/store.js';
import type { LabelledIssue, Watch, WatchedIssue } from '../../ledger/watches.js';
import { type IssueFacts, itemIdOf, judgeIssue, nextStep } from '../../queue/labels.js';
import { readLedgerStatus } from '../../reports/status.js';
import { readState } from '../../reports/tracker-state.js';
import { questionsOf } from './comment.js';

export interface WatchContext {
  ledger: LedgerStore;
  home: Home;
  watch: Watch;
}

/** What a poll needs of Temporal. */
export interface Workflows {
  /** Has the queue's workflow look at the ledger again. */
  nudgeQueue(): Promise<void>;
  /** Asks a build to stop, and does not wait for that. */
  cancelBuild(id: string): Promise<void>;
}

/** Another build of the issue that is at work, or has yet to open its pull request. The next must begin from that. */
async function findRival(ledger: LedgerStore, url: string, own: string): Promise<string | undefined> {
  for (const { id, state } of await ledger.watches.buildsOf(url)) {
    if (id === own || ['stale', 'cancelled', 'rejected'].includes(state)) continue;
    if (!hasEnded(state)) return id;
    const [record, { pullRequest, finished }] = [await ledger.builds.find(id), await readState(ledger, id)];
    const hasWork = record?.input.policy.deliver === 'pr' && record.headline.tip !== record.repository.base;
    if (hasWork && !pullRequest && !finished) return id;
  }
  return undefined;
}

export async function stageOf(ledger: LedgerStore, id: string): Promise<NonNullable<IssueFacts['item']>['stage']> {
  const stage = (await ledger.queue.find(id))?.stage;
  if (stage === 'queued' || stage === 'starting') return stage;
  const build = await ledger.builds.find(id);
  return build && !hasEnded(build.headline.state) ? 'building' : 'over';
}

/** Brings the queue into line with what is known of an issue, which it changes and stores. It asks no tracker. */
export async function updateItem(context: WatchContext & Workflows, issue: WatchedIssue): Promise<void> {
  const { ledger, home, watch } = context;
  const { source } = watch;
  const verdict = judgeIssue(issue.history, source.tracker);
  const labelled = verdict.kind === 'leave' ? undefined : { source, key: issue.key, labelling: verdict.labelling };
  const id = labelled && itemIdOf(labelled);
  const item =
    issue.item === null
      ? undefined
      : { id: issue.item, stage: await stageOf(ledger, issue.item), heldFor: issue.heldFor };
  const mayStart = id !== undefined && (item?.id !== id || item.stage === 'queued');
  const rival = mayStart && verdict.kind === 'build' ? await findRival(ledger, issue.history.url, id) : undefined;
  const holdFor =
    verdict.kind === 'hold' ? verdict.reason : rival && `It waits for ${rival}, another build of this issue.`;
  const step = nextStep({ wanted: id === undefined ? undefined : { id, holdFor }, item });

  if (step === 'add' && labelled) return addItem(context, issue, labelled, holdFor);
  if (step === 'none' || !item) return;
  const calledOff = verdict.kind === 'leave' ? verdict.reason : 'The issue was labelled again.';
  if (step === 'cancel') {
    const questions = questionsOf(await readLedgerStatus(ledger, item.id));
    if (!issue.calledOff) await ledger.watches.putIssue(watch.id, Object.assign(issue, { calledOff, questions }));
    return context.cancelBuild(item.id);
  }
  // The queue may have begun to start the item meanwhile. The next poll then finds it so.
  const isDone = await ledger.transaction(async ({ queue, watches }) => {
    const change =
      step === 'withdraw' ? queue.remove(item.id) : queue.setHold(item.id, holdFor ?? null, holdFor ? NEVER : null);
    if (!(await change)) return false;
    await watches.putIssue(watch.id, Object.assign(issue, step === 'withdraw' ? { calledOff } : { heldFor: holdFor }));
    return true;
  });
  if (!isDone || step !== 'withdraw') return;
  forgetSecrets(home, queueOwner(item.id));
  await updateItem(context, issue);
}

async function addItem(
  context: WatchContext & Workflows,
  issue: WatchedIssue,
  labelled: LabelledIssue,
  holdFor: string | undefined,
) {
  const { ledger, home, watch } = context;
  const { repo, host, request } = watch;
  const id = itemIdOf(labelled);
  const goal = `${issue.key}: ${issue.history.title}`;
  // A build that came to its own end has left no question.
  const questions = issue.calledOff ? issue.questions : undefined;
  await context.nudgeQueue();
  await ledger.transaction(async ({ queue, watches }) => {
    const isNew = await queue.add({ id, goal, repo, after: null, host, request: { ...request, labelled } });
    if (holdFor) await queue.setHold(id, holdFor, NEVER);
    await watches.putIssue(
      watch.id,
      Object.assign(issue, { item: id, heldFor: holdFor, calledOff: undefined, questions }),
    );
    // The keys are written before the commit, so that an item which the ledger knows always has them.
    if (isNew) writeSecrets(home, queueOwner(id), readSecrets(home, watchOwner(watch.id)));
  });
  await context.nudgeQueue();
}
