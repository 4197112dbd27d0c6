import type { BuildContext } from '../../../core/context/build-context.js';
import { markTriggered, readRows } from '../../../core/learning/decision-log.js';
import { rootTaskOf } from '../../../workflows/rules/shares.js';
import { type RealityResult, realityResult } from '../../../workflows/schemas/results.js';
import { readFeatures } from '../../planning/design.js';
import { type NewFinding, openForJudge, takeJudgement } from '../findings.js';
import { tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

/** The revisit conditions of every decision that still stands, numbered as in `D-2-01/1`. */
async function openConditions(build: BuildContext) {
  const rows = (await readRows(build)).filter(({ status }) => status !== 'resolved');
  return rows.flatMap((row) =>
    row.rejected_alternatives.map((other, index) => ({ id: `${row.decision_id}/${index + 1}`, row, other })),
  );
}

/** The features that a skipped task was to build. */
async function droppedFeatures(build: BuildContext): Promise<string[]> {
  const skipped = (await build.ledger.builds.tasks(build.id)).filter(({ state }) => state === 'skipped');
  const planned = (await build.ledger.content.all(build.id, 'plan')).flatMap(({ body }) => body);
  const dropped = planned.filter((task) => skipped.some(({ id }) => rootTaskOf(id) === task.id));
  const specs = await Promise.all(dropped.map(({ spec }) => build.read('spec', spec)));
  return specs.flatMap(({ features = [] }) => features);
}

function featureFaults({ features: tried, findings }: RealityResult, features: string[], dropped: string[]): string[] {
  return features.flatMap((name) => {
    const works = tried.find(({ feature }) => feature === name)?.works;
    if (works === undefined) return `Say whether the feature ${name} works.`;
    const isExplained =
      dropped.includes(name) ||
      findings.some(({ feature, severity }) => [name, 'all'].includes(feature) && severity !== 'minor');
    return works || isExplained ? [] : `The feature ${name} does not work, so it needs a critical or major finding.`;
  });
}

export const reality = role('reality', {
  readOnly: false,
  result: () => realityResult,

  async open(briefing, assignment) {
    const conditions = (await openConditions(briefing.build)).map(
      ({ id, row, other }) =>
        `${id}: ${other.revisit_criterion} (On "${row.decision}", "${row.chosen_approach}" was chosen over "${other.approach}".)`,
    );
    return [...(await openForJudge(briefing, assignment, 'reality')), tag('revisit_conditions', conditions)];
  },

  async outcome(result, ref, context) {
    const { build } = context;
    const { tip } = await context.assignment();
    const conditions = (await openConditions(build)).map((condition) => ({
      ...condition,
      tested: result.conditions.find((each) => each.condition === condition.id),
    }));
    const met = conditions.flatMap(({ tested, ...condition }) =>
      tested?.triggered ? { ...condition, ...tested } : [],
    );
    rejectIfAny([
      ...featureFaults(result, await readFeatures(build, tip), await droppedFeatures(build)),
      ...conditions.filter(({ tested }) => !tested).map(({ id }) => `Say whether the condition ${id} is triggered.`),
      ...met
        .filter(({ evidence }) => evidence.length === 0)
        .map(({ id }) => `The condition ${id} is triggered, so it needs evidence.`),
    ]);

    const revisits = met.map(({ row: { decision_id: id }, other, reason, evidence }): NewFinding => {
      const revisit = `"${other.revisit_criterion}" has come true, which speaks for "${other.approach}". ${reason}`;
      const finding = { description: `${id} must be revisited: ${revisit}`, revisit, related_decision_id: id };
      return { ...finding, feature: 'all', files: [], evidence, severity: 'major', kind: 'architecture' };
    });
    const findings = await takeJudgement(context, ref, 'reality', {
      ...result,
      findings: [...result.findings, ...revisits],
    });
    const triggered = [...new Set(met.map(({ row }) => row.decision_id))];
    for (const id of triggered) await markTriggered(build, ref, id);

    return { findings, triggered, broken: result.features.filter(({ works }) => !works).length };
  },
});
