import { readRows } from '../../core/learning/decision-log.js';
import type { Documents, FindingRecord } from '../../core/ledger/documents.js';
import { BRIEF, placeOf, plansFolder } from '../../core/plans/names.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { routeOf } from '../../workflows/rules/launch.js';
import type { Assignments } from '../../workflows/schemas/agent.js';
import type { LaunchFinding } from '../../workflows/schemas/large.js';
import type { JudgeResult } from '../../workflows/schemas/results.js';
import { firstLine, type Ref } from '../../workflows/schemas/vocabulary.js';
import { readFeatures } from '../planning/design.js';
import { cite, ownOutput } from '../planning/sources.js';
import type { SubmitContext } from '../runtime/submit-context.js';
import { ASK_FOR_A_TEST } from '../task/reviews.js';
import { fileList, userWords } from './parts.js';
import { briefAndArchitecture } from './plan-docs.js';
import { tag, withIntro } from './prompt.js';
import { type Briefing, rejectIfAny } from './role.js';

// What the roles that judge the finished work share: the verifier, and those of a large build's launch review.

export type NewFinding = JudgeResult['findings'][number] & Pick<FindingRecord, 'revisit'>;

const SKIPPED =
  'The user chose to drop these tasks. If the goal needs them it is not met, but make no finding of them.';

export const FIX_FINDING = `Fix it; or, if another fix already has, submit as completed with no files. ${ASK_FOR_A_TEST}`;

export const skippedPart = (skipped: string[]): string => tag('skipped', withIntro(SKIPPED, skipped));

/** A second run must not judge what the first has changed. */
export async function resetWorkspace({ build, agent }: Briefing, tip: string): Promise<void> {
  if (!agent.id.endsWith('.1')) await new Workspace(build, agent.workspace).git.restore(tip, tip);
}

export async function openForJudge(
  briefing: Briefing,
  { tip, round, skipped }: Assignments['reality'],
  source: FindingRecord['source'],
) {
  const { build } = briefing;
  await resetWorkspace(briefing, tip);
  const earlier = (await build.ledger.content.all(build.id, 'finding'))
    .map(({ body }) => body)
    .filter(({ id, source: from, severity }) => from === source && severity !== 'minor' && !id.startsWith(`L${round}-`))
    .map(({ description }) => `- ${description}`);
  const again =
    'You raised these in an earlier round, and they have been worked on. See whether they are fixed; raise a new one only if it is beyond doubt.';
  return [
    ...(await userWords(briefing)),
    ...(await briefAndArchitecture(briefing, tip)),
    await fileList(briefing, tip),
    skippedPart(skipped),
    tag('findings', withIntro(again, earlier)),
  ];
}

/** Checks findings, gives each an id and a route, and stores each as the brief of whoever will fix it. */
export async function takeFindings(
  context: SubmitContext,
  tip: string,
  { prefix, source }: { prefix: string; source: FindingRecord['source'] },
  given: NewFinding[],
): Promise<LaunchFinding[]> {
  const { build } = context;
  if (given.length === 0) return [];
  const features = await readFeatures(build, tip);
  const [rows, output] = [await readRows(build), await ownOutput(context)];
  const isPlanDoc = (path: string) => placeOf(build.repository, path).startsWith(`${plansFolder(build.repository)}/`);
  const faults: string[] = [];
  const records: FindingRecord[] = [];
  for (const [index, { files, kind, ...finding }] of given.entries()) {
    const { feature, related_decision_id: related } = finding;
    const row = rows.find(({ decision_id }) => decision_id === related);
    const evidence = await cite(context, tip, finding.evidence, output);
    const own = evidence.faults;
    if (feature !== 'all' && !features.includes(feature))
      own.push(`The feature must be "all" or one of: ${features.join(', ')}.`);
    if (related && !row) own.push(`There is no decision ${related}.`);
    faults.push(...own.map((fault) => `Finding ${index + 1}: ${fault}`));
    const route = routeOf(kind, row?.phase);
    const target = route === 'task' ? files.filter((path) => !isPlanDoc(path)) : files;
    records.push({ ...finding, id: `${prefix}-${index + 1}`, source, target, evidence: evidence.cited, route });
  }
  rejectIfAny(faults);

  const findings: LaunchFinding[] = [];
  for (const record of records) {
    const { id, feature, target, description, evidence, severity, route, related_decision_id: related } = record;
    await build.write('finding', `finding/${id}`, record);
    const facts = `Finding ${id} (source: ${source}; feature: ${feature}; target: ${target.join(', ')}${related ? `; follows from ${related}` : ''})`;
    const order =
      route === 'task' ? `The product has been built, and a review found this wanting. ${FIX_FINDING}\n` : '';
    const spec = await build.write('spec', `finding/${id}/spec`, {
      brief: `${order}${facts}:\n${description}`,
      acceptance: [`This is fixed: ${description}`],
      evidence,
      refs: feature === 'all' ? [] : [{ ref: `${BRIEF}#features/${feature}`, use: 'primary' }],
    });
    findings.push({ id, severity, route, title: firstLine(description, 120), files: target, spec });
  }
  return findings;
}

/** Stores what one judge of the launch review concluded, and returns its findings. */
export async function takeJudgement(
  context: SubmitContext<'judge' | 'reality'>,
  ref: Ref,
  source: Documents['judgement']['source'],
  { summary, findings: given }: { summary: string; findings: NewFinding[] },
): Promise<LaunchFinding[]> {
  const { tip, round } = await context.assignment();
  const findings = await takeFindings(context, tip, { prefix: `L${round}-${source}`, source }, given);
  await context.build.write('judgement', ref, { round, source, summary, findings: findings.map(({ id }) => id) });
  return findings;
}
