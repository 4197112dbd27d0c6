import { describeDecision, logDecisions, readRows } from '../../core/learning/decision-log.js';
import { ARCHITECTURE, BRIEF, INDEXED, PLANS, placeOf, plansFolder } from '../../core/plans/names.js';
import { describeSource } from '../../core/plans/tasks.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { DecisionDraft } from '../../workflows/schemas/evidence.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import { decisionFaults } from '../planning/departures.js';
import { readPlanDoc } from '../planning/design.js';
import { readWorkspaceFile, type SubmitContext } from '../runtime/submit-context.js';
import { lessonsPart } from './learning-parts.js';
import { fileList, userWords } from './parts.js';
import { tag } from './prompt.js';
import { type Briefing, rejectIfAny } from './role.js';
import { designContext } from './ui-parts.js';

// What the roles that write or read plan documents share.

const MAX_DOC_LENGTH = 200_000;
const MAX_DECISIONS_SHOWN = 60;

export const planDocPart = async ({ build, share }: Briefing, name: Parameters<typeof tag>[0], text: string) =>
  tag(name, await build.excerpt(text, share / 2));

export const briefAndArchitecture = async (briefing: Briefing, tip: string): Promise<string[]> => [
  await planDocPart(briefing, 'product_brief', await readPlanDoc(briefing.build, tip, BRIEF)),
  await planDocPart(briefing, 'architecture', await readPlanDoc(briefing.build, tip, ARCHITECTURE)),
];

export async function findingsPart({ build }: Briefing, findings: Ref[]): Promise<string> {
  const specs = await Promise.all(findings.map((ref) => build.read('spec', ref)));
  const texts = specs.map(({ brief, evidence = [] }) => [brief, ...evidence.map(describeSource)].join('\n'));
  return tag('findings', texts.join('\n\n'));
}

export async function decisionsPart({ build }: Briefing): Promise<string> {
  const rows = (await readRows(build)).filter(({ status }) => status !== 'resolved');
  return tag('decisions', rows.slice(-MAX_DECISIONS_SHOWN).map(describeDecision).join('\n'));
}

/** The opening of a role that writes `names`. Where the user has such a document, the author begins from a copy. */
export async function openForAuthor(
  briefing: Briefing,
  names: string[],
  { tip, findings }: { tip: string; findings: Ref[] },
) {
  const { build, agent, share } = briefing;
  const { clone, repository } = build;
  const workspace = new Workspace(build, agent.workspace);
  const lines: string[] = [];
  for (const name of INDEXED) {
    const [path, theirs] = [placeOf(repository, name), await clone.read(repository.base, `${PLANS}/${name}`)];
    if (names.includes(name) && theirs && readWorkspaceFile(workspace, path) === null)
      workspace.put(clone.toRoot(path), theirs);
    const isThere = readWorkspaceFile(workspace, path) !== null;
    const origin = theirs
      ? "It began as the user's own document, so keep what it says"
      : 'It is there from an earlier round';
    if (names.includes(name))
      lines.push(`Write ${path}.${isThere ? ` ${origin}, and change only what you must.` : ''}`);
    else if (isThere || theirs) lines.push(`Input: ${isThere ? path : `${PLANS}/${name}`}`);
  }
  const research = (await build.ledger.content.all(build.id, 'research')).flatMap(({ body }) => body.findings);
  const found = research.map(
    ({ finding, sources }) => `- ${finding}\n${sources.map((each) => `  ${describeSource(each)}`).join('\n')}`,
  );
  const assumed = (await build.latest('intake'))?.assumptions.map((assumption) => `Assumed: ${assumption}`);
  return [
    ...(await userWords(briefing)),
    tag('intake', assumed),
    tag('research', await build.excerpt(found.join('\n'), share / 2)),
    await decisionsPart(briefing),
    await findingsPart(briefing, findings),
    await fileList(briefing, tip),
    await lessonsPart(briefing, briefing.build.record.goal),
    await designContext(briefing),
    tag('documents', lines),
  ];
}

/** Takes an author's documents out of its workspace, if they are sound, and logs its decisions. */
export async function takePlanDocs(
  { build, agent, workspace }: SubmitContext,
  ref: Ref,
  { names, phase, decisions }: { names: string[]; phase: number; decisions: DecisionDraft[] },
  faultsOf: (planDocs: Record<string, string>) => string[],
): Promise<{ papers: Ref }> {
  const planDocs = Object.fromEntries(
    names.map((name) => [name, readWorkspaceFile(workspace, placeOf(build.repository, name)) ?? '']),
  );
  const folder = plansFolder(build.repository);
  rejectIfAny(names.filter((name) => !planDocs[name]?.trim()).map((name) => `${folder}/${name} has not been written.`));
  const tooLong = names.filter((name) => (planDocs[name]?.length ?? 0) > MAX_DOC_LENGTH);
  rejectIfAny(tooLong.map((name) => `${name} is over ${MAX_DOC_LENGTH} characters. Shorten it.`));
  rejectIfAny([
    ...faultsOf(planDocs),
    ...(await decisionFaults(build, decisions, async (path) => readWorkspaceFile(workspace, path))),
  ]);
  await logDecisions(build, ref, phase, agent.role, decisions);
  return { papers: await build.write('papers', ref, planDocs) };
}
