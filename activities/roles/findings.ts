import { readRows } from '../../core/learning/decision-log.js';
import type { FindingRecord } from '../../core/ledger/documents.js';
import { ARCHITECTURE, BRIEF, placeOf, plansFolder } from '../../core/plans/names.js';
import { routeOf } from '../../workflows/rules/launch.js';
import type { Assignments } from '../../workflows/schemas/agent.js';
import type { LaunchFinding } from '../../workflows/schemas/large.js';
import type { JudgeResult } from '../../workflows/schemas/results.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';
import { featuresOf, readPlanDoc } from '../planning/design.js';
import { cite, ownOutput } from '../planning/sources.js';
import type { SubmitContext } from '../workspace/submit-context.js';
import { Workspace } from '../workspace/workspace.js';
import { fileList, repositoryRules, userWords } from './parts.js';
import { planDocPart } from './plan-docs.js';
import { tag } from './prompt.js';
import { type Briefing, rejectIfAny } from './role.js';

// What the roles that judge a large build's finished product share.

export const SKIPPED =
  'The user chose to drop these tasks. If the goal needs them it is not met, but make no finding of them.';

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
    .filter(
      (finding) => finding.source === source && finding.severity !== 'minor' && !finding.id.startsWith(`L${round}-`),
    );
  const again =
    'You raised these in an earlier round, and they have been worked on. See whether they are mended; raise a new one only if it is beyond doubt.';
  return [
    ...(await userWords(briefing)),
    await planDocPart(briefing, 'product_brief', await readPlanDoc(build, tip, BRIEF)),
    await planDocPart(briefing, 'architecture', await readPlanDoc(build, tip, ARCHITECTURE)),
    await fileList(briefing, tip),
    await repositoryRules(briefing),
    tag('skipped', skipped.length > 0 ? [SKIPPED, ...skipped].join('\n') : ''),
    tag(
      'findings',
      earlier.length > 0 ? [again, ...earlier.map(({ description }) => `- ${description}`)].join('\n') : '',
    ),
  ];
}

/** Checks findings, gives each an id and a route, and stores each as the brief of whoever will mend it. */
export async function takeFindings(
  submitContext: SubmitContext,
  tip: string,
  { prefix, source }: { prefix: string; source: FindingRecord['source'] },
  given: JudgeResult['findings'],
): Promise<LaunchFinding[]> {
  const { build } = submitContext;
  if (given.length === 0) return [];
  const features = featuresOf(await readPlanDoc(build, tip, BRIEF));
  const [rows, output] = [await readRows(build), await ownOutput(submitContext)];
  const isPaper = (path: string) => placeOf(build.repository, path).startsWith(`${plansFolder(build.repository)}/`);
  const faults: string[] = [];
  const records: FindingRecord[] = [];
  for (const [index, { files, kind, ...finding }] of given.entries()) {
    const { feature, related_decision_id: related } = finding;
    const row = rows.find(({ decision_id }) => decision_id === related);
    const evidence = await cite(submitContext, tip, finding.evidence, output);
    const own = [
      ...evidence.faults,
      ...(feature === 'all' || features.includes(feature)
        ? []
        : [`The feature must be "all" or one of: ${features.join(', ')}.`]),
      ...(related && !row ? [`There is no decision ${related}.`] : []),
    ];
    faults.push(...own.map((fault) => `Finding ${index + 1}: ${fault}`));
    const route = routeOf(kind, row?.phase);
    const target = route === 'task' ? files.filter((path) => !isPaper(path)) : files;
    records.push({ ...finding, id: `${prefix}-${index + 1}`, source, target, evidence: evidence.cited, route });
  }
  rejectIfAny(faults);

  const findings: LaunchFinding[] = [];
  for (const record of records) {
    const { id, feature, target, description, evidence, severity, route, related_decision_id: related } = record;
    await build.write('finding', `finding/${id}`, record);
    const facts = `Finding ${id} (source: ${source}; feature: ${feature}; target: ${target.join(', ')}${related ? `; follows from ${related}` : ''})`;
    const order =
      route === 'task'
        ? 'The product has been built, and a review found this wanting. Mend it; or, if another fix already has, submit as completed with no files.\n'
        : '';
    const spec = await build.write('spec', `finding/${id}/spec`, {
      brief: `${order}${facts}:\n${description}`,
      acceptance: [`This is mended: ${description}`],
      evidence,
      refs: feature === 'all' ? [] : [{ ref: `${BRIEF}#features/${feature}`, use: 'primary' }],
    });
    findings.push({ id, severity, route, title: firstLine(description, 120), files: target, spec });
  }
  return findings;
}
