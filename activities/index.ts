import { Context } from '@temporalio/activity';
import type { Services } from '../core/context/build-context.js';
import type { HostActivities, SharedActivities } from '../workflows/ports.js';
import { workspaceNames } from '../workflows/schemas/ids.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import { brief } from './agent/brief.js';
import { callModel } from './agent/call-model.js';
import { compact } from './agent/compact.js';
import { HeadStart } from './agent/head-start.js';
import { checkBase } from './checks/base.js';
import { searchProof } from './checks/proof/tip.js';
import { recallAgent } from './outside/watch.js';
import { checkTip } from './phases/check-tip.js';
import { describeRevision, publish } from './phases/delivery.js';
import { gatherLessons } from './phases/gather-lessons.js';
import { mergeBase, mergeIntoTarget } from './phases/merge.js';
import { placeBuild } from './phases/place-build.js';
import { awaitQueueMove, holdQueued, startQueued } from './phases/queue.js';
import { reportDryQueue } from './phases/queue-report.js';
import { listSubjects } from './phases/research.js';
import { selfReviewRunner } from './phases/self-review.js';
import { readPlan, record } from './phases/status.js';
import { notify } from './phases/webhook.js';
import { readDesign } from './planning/design.js';
import { applyEdits, returnDocuments } from './planning/design-batch.js';
import { draftPlanDocs } from './planning/plan-docs.js';
import { describeRound, measure } from './planning/targets.js';
import { retryWhileBlocked } from './runtime/run-activity.js';
import { browserCheck } from './task/browser/browser-check.js';
import { checkClaims } from './task/claims.js';
import { takeCleanup } from './task/cleanup.js';
import { runGates } from './task/gates.js';
import { inspect } from './task/inspect.js';
import { land, rebase } from './task/landing.js';
import { applyPrecedent } from './task/precedents.js';
import { recordDispute, recordReviews } from './task/reviews.js';
import { closeWorkspaces, openWorkspace } from './task/workspaces.js';
import { Background } from './tools/background.js';
import { createWrappers } from './wrappers.js';

export function createActivities(services: Services): { shared: SharedActivities; host: HostActivities } {
  const { plain, stepped, inWorkspace } = createWrappers(services);
  const headStart = new HeadStart(services);

  return {
    shared: {
      findHost: async () => services.hostQueue,
      startTools: (input) => headStart.collect(input, Context.current().cancellationSignal),
      awaitQueueMove: () => awaitQueueMove(services),
      holdQueued: ({ id, cause }) => holdQueued(services, id, cause),
      reportDryQueue: ({ builds }) => reportDryQueue(services, builds),
      placeBuild: plain(placeBuild),
      // A card reaches people through this activity, so its own failure cannot open one.
      record: retryWhileBlocked(
        plain((build, entry) => {
          if (hasEnded(entry.headline.state)) headStart.stopAll(build.id);
          return record(build, entry);
        }),
      ),
      readPlan: plain(readPlan),
      applyPrecedent: plain(applyPrecedent),
      // These make their own steps, since not all of their results are final.
      callModel: plain(async (build, input) => {
        const outcome = await callModel(build, input);
        if (outcome.kind === 'replied' && input.headStart) headStart.begin(input);
        return outcome;
      }),
      compact: plain(compact),
      recallAgent: plain(recallAgent),
      notify: stepped(notify),
      describeRevision: stepped(describeRevision),
      describeRound: stepped(describeRound),
      recordReviews: stepped(recordReviews),
      recordDispute: stepped(recordDispute),
    },
    host: {
      brief: plain(brief),
      runTools: plain((build, input) => headStart.finish(build, input)),
      promptAgent: plain(async (build, input) => (await import('./outside/prompt-agent.js')).promptAgent(build, input)),
      stopBackground: plain((build, { agent }) => new Background(build, agent).stop('ended')),
      publish: plain(publish),
      closeWorkspaces: plain(closeWorkspaces),
      syncTrackers: plain(async (build, input) =>
        (await import('./phases/sync-trackers.js')).syncTrackers(build, input),
      ),
      startQueued: ({ id }) => startQueued(services, id),
      pollWatch: async ({ id, sharedQueue }) =>
        (await import('./phases/watch.js')).pollWatch(services, id, sharedQueue),
      runSelfReview: selfReviewRunner(services),
      gatherLessons: plain(gatherLessons),
      listSubjects: plain(listSubjects),
      readDesign: plain(readDesign),
      applyEdits: stepped(applyEdits),
      returnDocuments: stepped(returnDocuments),
      draftPapers: stepped(draftPlanDocs),
      measure: stepped(measure),
      checkClaims: stepped(checkClaims),
      spotCheck: stepped(browserCheck),
      takeCleanup: inWorkspace(takeCleanup),
      checkBase: (input) => inWorkspace(checkBase)({ ...input, workspace: workspaceNames.baseChecks() }),
      openWorkspace: inWorkspace(openWorkspace, ({ setup, checksFrom }) => ({ setup, checksFrom })),
      inspect: inWorkspace(inspect),
      runGates: inWorkspace(runGates),
      rebase: inWorkspace(rebase),
      land: stepped(land),
      checkTip: inWorkspace(checkTip, ({ checksFrom }) => ({ setup: true, checksFrom })),
      searchProof: stepped(searchProof),
      mergeBase: stepped(mergeBase),
      mergeIntoTarget: stepped(mergeIntoTarget),
    },
  };
}
