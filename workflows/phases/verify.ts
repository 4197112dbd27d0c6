import type { BuildRun } from '../control/build-run.js';
import { withRetryCard } from '../control/halts.js';
import { askRole } from '../control/roles.js';
import { hostActivities } from '../effects.js';
import type { TipChecks } from '../ports.js';
import { hasLandedCode } from '../rules/graph.js';
import { update } from '../rules/update.js';
import { stepIds, workspaceNames } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';
import { addFix, mayBeSkipped, skippedTasks } from '../task/add.js';
import { startSearch } from './search-proof.js';

const MAX_FIX_ROUNDS = 2;

/** Checks and proves the tip in a fresh workspace, and has a fresh verifier judge it against the user's words. */
export async function verify(run: BuildRun): Promise<Phase> {
  const { state } = run;
  const { tip } = state;
  // A round may have only a clean merge to show, or only answers.
  if (state.follows && tip === state.base) return 'deliver';
  if (!state.follows && !hasLandedCode(state.tasks)) return conclude(run, ['Nothing has landed.']);

  const workspace = workspaceNames.verify(run.nextNumber('verify'));
  let checks = await checkTip(run, workspace, stepIds.tipChecks(workspace));
  const { settings } = state;
  const skipped = skippedTasks(run);
  let search = startSearch(run, workspace, checks);
  const { outcome } = await askRole(
    run,
    'verifier',
    { tier: state.size === 'small' && !checks.isLong ? 'economy' : 'standard', workspace },
    { tip, checks: checks.ref, skipped: skipped.map(({ id, title }) => `${id}: ${title}`) },
  ).catch((error: unknown) => search.abandon().then(() => Promise.reject(error)));

  // An answer to one of the verifier's cards may have named other checks.
  if (state.settings !== settings) {
    await search.abandon();
    checks = await checkTip(run, workspace, stepIds.tipChecksAgain(workspace));
    search = startSearch(run, workspace, checks);
  }

  const found = outcome.met ? [] : outcome.findings;
  const failing = checks.findings.filter(({ title }) => !skipped.some((task) => task.title === title));
  const fixable = [...failing, ...found.filter((finding) => !mayBeSkipped(run, finding))];
  if (fixable.length > 0 && state.fixRounds < MAX_FIX_ROUNDS) {
    // The fixes will move the tip, and must not wait for a search of this one.
    await search.abandon();
    state.fixRounds++;
    for (const finding of fixable) addFix(run, finding);
    return 'execute';
  }
  await search.finish();
  state.unmet = [
    ...(checks.count === 0 ? ['The repository has no checks, so none ran.'] : []),
    ...(checks.unproven ? [checks.unproven] : []),
    ...checks.oldFailures.map((command) => `\`${command}\` fails, as it did on the base.`),
    ...[...checks.findings, ...found].map(({ title }) => title),
    ...(outcome.met || found.length > 0 ? [] : ['The verifier found the goal not met.']),
    ...(state.large?.missed ?? []).map((reading) => `A quality target is missed. ${reading}`),
  ];
  return state.large ? 'launch' : conclude(run, state.unmet);
}

export function checkTip(
  run: BuildRun,
  workspace: string,
  step: string,
  how: { onlyChecks?: true } = {},
): Promise<TipChecks> {
  const { id: build, tip, checksFrom } = run.state;
  return withRetryCard(run, hostActivities, 'checks on the tip').checkTip({
    build,
    step,
    workspace,
    tip,
    checksFrom,
    ...how,
  });
}

export function conclude(run: BuildRun, unmet: string[]): Phase {
  update(run.state, { unmet, verified: unmet.length === 0 });
  run.log({
    kind: 'verified',
    text: unmet.length === 0 ? 'Verified.' : `Not verified. ${unmet.join(' ')}`,
    data: { missedTargets: run.state.large?.missed ?? [] },
  });
  return 'deliver';
}
