import type { BuildRun } from '../control/build-run.js';
import { withRetryCard } from '../control/halts.js';
import { hostActivities, sharedActivities } from '../effects.js';
import { afterRound, describeReading, isMet, isWorthARound } from '../rules/quality.js';
import { stepIds } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';
import { addTask } from '../task/add.js';

/** Measures the tip, and adds a round for the first target that is unmet and still worth one. */
export async function quality(run: BuildRun): Promise<Phase> {
  const { id: build, tip, checksFrom, large, policy } = run.state;
  const { targets } = await withRetryCard(run, hostActivities, 'read the targets').readDesign({ build, tip });
  if (!large) return 'verify';

  const before = large.measured?.readings ?? {};
  if (targets.length > 0 && large.measured?.tip !== tip) {
    const input = { build, step: stepIds.measureTip(run.nextNumber('measure')), commit: tip, checksFrom, targets };
    large.measured = { tip, readings: await withRetryCard(run, hostActivities, 'measure the tip').measure(input) };
  }
  const readings = large.measured?.readings ?? {};
  const tried = targets.find(({ name }) => name === large.trying);
  if (tried) large.efforts[tried.name] = afterRound(tried, large.efforts[tried.name], before, readings);

  const unmet = targets.filter((target) => !isMet(target, readings));
  const target = unmet.find(({ name }) => isWorthARound(large.efforts[name], policy.qualityRounds ?? 0));
  large.trying = target?.name;
  large.missed = unmet.map((each) => describeReading(each, readings));
  if (!target) return 'verify';

  const step = stepIds.qualityRound(run.nextNumber('round'));
  const input = { build, step, target, value: readings[target.name] ?? null };
  const round = await withRetryCard(run, sharedActivities, `a round for ${target.name}`).describeRound(input);
  const guarded = targets.filter((each) => each === target || isMet(each, readings));
  addTask(run, 'Q', round, { round: { targets: guarded, before: readings } });
  return 'execute';
}
