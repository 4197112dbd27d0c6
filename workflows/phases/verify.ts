import type { BuildRun } from '../control/build-run.js';
import { askRole, insist } from '../control/halts.js';
import { onHost } from '../effects.js';
import { overlaps } from '../rules/partition.js';
import type { Finding } from '../schemas/agent.js';
import type { Phase } from '../schemas/vocabulary.js';
import { addFix } from './fixes.js';

const MAX_FIX_ROUNDS = 2;

/** Runs the checks on the tip in a fresh workspace, and has a fresh verifier judge it against the user's words. */
export async function verify(run: BuildRun): Promise<Phase> {
  const { state } = run;
  const { id: build, tip, checksFrom } = state;
  if (tip === state.base) return conclude(run, ['Nothing has landed.']);

  const workspace = `verify-${run.next('verify')}`;
  const checkTip = (step: string) =>
    insist(run, () => onHost(run.site, 'checks on the tip').checkTip({ build, step, workspace, tip, checksFrom }));
  let checks = await checkTip(`${workspace}/checks`);
  const { settings } = state;
  const skipped = state.tasks.filter((task) => task.state === 'skipped');
  const { digest } = await askRole(
    run,
    'verifier',
    { tier: state.size === 'small' ? 'economy' : 'standard', workspace },
    { tip, checks: checks.ref, skipped: skipped.map(({ id, title }) => `${id}: ${title}`) },
  );

  // An answer to one of the verifier's cards may have named other checks.
  if (state.settings !== settings) checks = await checkTip(`${workspace}/checks-again`);

  const found = digest.met ? [] : digest.findings;
  // What a person chose to skip must not come back, so a finding that may be about it is only reported.
  const isSkipped = ({ files }: Finding) => skipped.some((task) => files.length === 0 || overlaps(files, task.files));
  const failing = checks.findings.filter(({ title }) => !skipped.some((task) => task.title === title));
  const fixable = [...failing, ...found.filter((finding) => !isSkipped(finding))];
  if (fixable.length > 0 && state.fixRounds < MAX_FIX_ROUNDS) {
    state.fixRounds++;
    for (const finding of fixable) addFix(run, finding);
    return 'execute';
  }
  return conclude(run, [
    ...(checks.count === 0 ? ['The repository has no checks, so none ran.'] : []),
    ...checks.oldFailures.map((command) => `\`${command}\` fails, as it did on the base.`),
    ...[...checks.findings, ...found].map(({ title }) => title),
    ...(digest.met || found.length > 0 ? [] : ['The verifier found the goal not met.']),
  ]);
}

function conclude(run: BuildRun, unmet: string[]): Phase {
  Object.assign(run.state, { unmet, verified: unmet.length === 0 });
  run.journal.note('verified', unmet.length === 0 ? 'Verified.' : `Not verified. ${unmet.join(' ')}`);
  return 'deliver';
}
