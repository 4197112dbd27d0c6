import type { BuildRun } from '../control/build-run.js';
import { ask } from '../control/cards.js';
import { retryAfterCard, withRetryCard } from '../control/halts.js';
import { askOptionalRole, askRole, openWorkspaceAt } from '../control/roles.js';
import { hostActivities } from '../effects.js';
import { clarificationCard } from '../rules/cards.js';
import { applyRubric } from '../rules/rubric.js';
import { update } from '../rules/update.js';
import { stepIds, workspaceNames } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';

/** Has an agent work out what the goal asks for, and at the same time runs the checks on the base. */
export async function intake(run: BuildRun): Promise<Phase> {
  const fibers = [run.spawn(() => checkBase(run))];
  if (!run.state.plan) fibers.push(run.spawn(() => understandGoal(run)));
  await run.join(fibers);
  const { state } = run;
  const { pipeline = 'quick' } = state.policy;
  if (state.plan || pipeline === 'quick' || (pipeline === 'auto' && state.size !== 'large')) return 'plan';
  update(state, { size: 'large', large: { plans: [], efforts: {}, missed: [], launchRounds: 0 } });
  return 'research';
}

async function checkBase(run: BuildRun): Promise<void> {
  const { id: build, base } = run.state;
  const check = (step: string, agent: 'available' | 'asked') =>
    retryAfterCard(run, (round) =>
      hostActivities(run.buildRef, 'checks on the base').checkBase({ build, step, round, agent }),
    );
  let hasChecks = await check(stepIds.baseChecks(), 'available');
  if (hasChecks === 'ask-agent') {
    await askSetupAgent(run);
    hasChecks = await check(stepIds.proposedChecks(), 'asked');
  }
  run.state.checksFrom = hasChecks ? base : null;
}

async function askSetupAgent(run: BuildRun): Promise<void> {
  run.log({ kind: 'setup-agent', text: 'No checks were found that can run, so an agent is looking for some.' });
  const workspace = await openWorkspaceAt(run, workspaceNames.setup(), run.state.base, { setup: false });
  const failure = await askOptionalRole(run, { id: 'setup', role: 'setup', tier: 'standard', workspace }, {});
  if (failure) run.log({ kind: 'advisory-failed', text: `The agent found no setup and checks: ${failure}` });
}

async function understandGoal(run: BuildRun): Promise<void> {
  const { id: build, base: commit } = run.state;
  const workspace = workspaceNames.baseReading();
  const opening = { build, step: stepIds.baseWorkspace(), workspace, commit, checksFrom: null, setup: false };
  await withRetryCard(run, hostActivities, 'intake · workspace').openWorkspace(opening);
  for (;;) {
    const { outcome } = await askRole(run, 'intake', { tier: 'economy', workspace }, {});
    const fails = applyRubric({ ...outcome, paths: outcome.task.files.length });
    if (fails.length === 0) {
      update(run.state, { size: outcome.size, whole: outcome.task });
      return run.log({ kind: 'intake', text: `The goal passes the rubric, and is ${outcome.size}.` });
    }
    await ask(run, clarificationCard(fails));
  }
}
