import type { BuildRun } from '../control/build-run.js';
import { ask } from '../control/cards.js';
import { withRetryCard } from '../control/halts.js';
import { hostActivities, sharedActivities } from '../effects.js';
import { approvalCard, blockedCard } from '../rules/cards.js';
import { update } from '../rules/update.js';
import { stepIds } from '../schemas/ids.js';
import { type Delivery, firstLine, type Phase } from '../schemas/vocabulary.js';
import { addFix } from '../task/add.js';

/** Of builds that end together, one wins each round, so this is also how many can end together and all be merged. */
const MAX_MERGE_ROUNDS = 20;

export async function deliver(run: BuildRun): Promise<Phase> {
  const { state } = run;
  if (state.follows && state.tip === state.base)
    return done(run, 'pr', 'The pull request gets answers, and no change.');
  if (state.policy.supervised || !state.verified) {
    const gaps = state.tasks.filter((task) => task.state === 'skipped').map(({ id }) => id);
    const answer = await ask(run, approvalCard(state.branch, state.unmet, gaps));
    if (answer?.option === 'revise') return revise(run, answer.note ?? '');
    if (answer?.option !== 'approve') {
      run.end('rejected', 'The result was rejected.');
      return 'deliver';
    }
  }
  // The push and the pull request are left to `track`, so that no outage can hold the build.
  if (state.policy.deliver === 'pr') return done(run, 'pr', 'Handed over for a pull request.');
  await publish(run);
  return state.policy.deliver === 'merge' ? merge(run) : done(run, 'branch', `Delivered on ${state.branch}.`);
}

async function revise(run: BuildRun, note: string): Promise<Phase> {
  const revision = { build: run.state.id, step: stepIds.revision(run.nextNumber('revise')), note };
  const spec = await withRetryCard(run, sharedActivities, 'describe the revision').describeRevision(revision);
  addFix(run, { title: firstLine(note), files: [], spec });
  return 'execute';
}

async function publish(run: BuildRun): Promise<void> {
  const { id: build, tip } = run.state;
  for (;;) {
    const problem = await withRetryCard(run, hostActivities, 'publish the branch').publish({ build, tip });
    if (!problem) return;
    await ask(run, blockedCard(problem));
  }
}

/** Fast-forwards the user's branch. If that branch has moved, it is first merged into the tip, which is checked again. */
async function merge(run: BuildRun): Promise<Phase> {
  const { state } = run;
  const onBranch = (reason: string) => done(run, 'branch', `Delivered on ${state.branch}, but not merged. ${reason}`);
  if (state.tasks.some((task) => task.id === state.mergeTask && task.state === 'skipped')) {
    return onBranch(
      `The task that would resolve the merge conflict was skipped. \`nightyard status ${state.id}\` shows how to merge it yourself.`,
    );
  }
  for (;;) {
    const { id: build, tip, checksFrom } = state;
    const round = run.nextNumber('merge');
    const input = { build, step: stepIds.merge(round), tip, checksFrom, isLastTry: round >= MAX_MERGE_ROUNDS };
    const outcome = await withRetryCard(run, hostActivities, 'merge').mergeIntoTarget(input);
    switch (outcome.kind) {
      case 'merged':
        return done(run, 'merge', `Merged. The work is also on ${state.branch}.`);
      case 'declined':
        state.strayFiles = outcome.strayFiles;
        return onBranch(outcome.reason);
      case 'clash':
        state.mergeTask = addFix(run, outcome.finding, { conflicted: outcome.conflicted, target: outcome.target }).id;
        return 'execute';
      case 'advanced':
        update(state, { tip: outcome.commit, verified: state.verified && outcome.allPassed });
        run.log({ kind: 'merge', text: 'The target branch had moved. It was merged in and checked.' });
        await publish(run);
    }
  }
}

function done(run: BuildRun, how: Delivery, outcome: string): Phase {
  run.state.delivered = how;
  run.end('done', outcome);
  return 'deliver';
}
