import type { BuildContext } from '../../../core/context/build-context.js';
import { isSource, isTest } from '../../../core/ecosystems/paths.js';
import { reportBugs } from '../../../core/learning/items.js';
import { DECISIONS, placeOf, WRITTEN } from '../../../core/plans/names.js';
import { provenVerifierResult, type VerifierResult, verifierResult } from '../../../workflows/schemas/results.js';
import type { Finding } from '../../../workflows/schemas/task-summary.js';
import { firstLine } from '../../../workflows/schemas/vocabulary.js';
import { describeChecks } from '../../checks/describe.js';
import { describeProof } from '../../checks/proof/describe.js';
import { proofKey } from '../../checks/proof/tip.js';
import { readFeatures } from '../../planning/design.js';
import { FIX_FINDING, resetWorkspace, skippedPart, takeFindings } from '../findings.js';
import { knownBugsPart } from '../learning-parts.js';
import { readableDiff, userWords } from '../parts.js';
import { promptWith, readPrompt, tag } from '../prompt.js';
import { type Briefing, has, role } from '../role.js';

const MOST_OMITTED = 100;

const REVIEWED =
  'A reviewer has read all of this change, and has compared it with the base on edge cases. Do not repeat that: try only the cases that the goal names, and any review note that may mean that the goal is missed.';

/** The minor issues of each task's last review. They sent nothing back, and one may be a missed requirement. */
async function listMinorNotes({ ledger, id }: BuildContext): Promise<string[]> {
  const reviews = await ledger.evidence.reviews(id);
  const lastAttempts = new Map(reviews.map(({ task, attempt }) => [task, attempt]));
  const notes = reviews
    .filter(({ task, attempt }) => lastAttempts.get(task) === attempt)
    .flatMap(({ task, issues }) =>
      issues.filter(({ severity }) => severity === 'minor').map(({ description }) => `- ${task}: ${description}`),
    );
  return [...new Set(notes)];
}

/** Whether one reviewer has read and passed exactly this whole change, as happens in a build of one task. */
async function wasReviewedWhole({ clone, ledger, id, repository }: BuildContext, tip: string): Promise<boolean> {
  const review = (await ledger.evidence.reviews(id)).at(-1);
  if (!review?.commit || review.kind === 'auto' || review.verdict !== 'pass') return false;
  const { commit } = review;
  const trees = await Promise.all([commit, `${commit}^`, tip, repository.base].map((each) => clone.readTreeId(each)));
  return trees[0] === trees[2] && trees[1] === trees[3];
}

/**
 * The verifier is to try the work itself, so it needs no new test file, and after a review of the whole change it needs only
 * the names of the files. But if tests or documents are the work, they are what there is to judge.
 */
async function describeChange(briefing: Briefing, tip: string, planDocs: string[]): Promise<string[]> {
  const { build, share } = briefing;
  const { base } = build.repository;
  const changes = await build.clone.changes(base, tip);
  const hasSource = changes.some(({ path }) => isSource(path));
  const began = `The work began at commit ${base.slice(0, 12)}.`;
  if (hasSource && (await wasReviewedWhole(build, tip))) {
    const names = changes.map(({ path, status }) => `${path} (${status})`).join('\n');
    return [tag('notice', `${began} ${REVIEWED}`), tag('changes', await build.excerpt(names, share / 4))];
  }
  const newTests = changes.filter(({ path, status }) => hasSource && status === 'added' && isTest(path));
  const omitted = [...planDocs, ...newTests.slice(0, MOST_OMITTED).map(({ path }) => path)];
  return [
    tag('notice', `${began} ${readPrompt('comparing.md')}`),
    tag('diff', await readableDiff(briefing, base, tip, omitted)),
  ];
}

export const verifier = role<'verifier', VerifierResult>('verifier', {
  system: promptWith('verifier', ['planned']),
  // Its workspace is thrown away, so its commands may build and write there.
  readOnly: false,
  result: (traits) => (traits.includes('planned') ? provenVerifierResult : verifierResult),

  async compares(build, { checks }) {
    const { base = build.repository.base, checksFrom = build.repository.base } = await build.read('tip-checks', checks);
    return { base, checksFrom };
  },

  async open(briefing, { tip, checks, skipped }) {
    const { build, agent, share } = briefing;
    const proven = await build.ledger.content.get(build.id, 'proof', proofKey(checks));
    await resetWorkspace(briefing, tip);
    const isPlanned = has(agent, 'planned');
    const features = isPlanned ? await readFeatures(build, tip) : [];
    const planDocs = isPlanned ? [...WRITTEN, DECISIONS].map((name) => placeOf(build.repository, name)) : [];
    return [
      ...(await userWords(briefing)),
      await knownBugsPart(briefing),
      tag('product_brief', isPlanned ? `Its features: ${features.join(', ')}` : ''),
      skippedPart(skipped),
      tag('checks', await describeChecks(build, (await build.read('tip-checks', checks)).checks)),
      tag('proof', await build.excerpt(describeProof(proven?.proof), share / 2)),
      tag('review_notes', await build.excerpt((await listMinorNotes(build)).join('\n'), share / 4)),
      ...(await describeChange(briefing, tip, planDocs)),
    ];
  },

  async outcome(result, ref, context) {
    const { build, agent } = context;
    await reportBugs(build, result.bugs);
    if (has(agent, 'planned')) {
      const proven = provenVerifierResult
        .parse(result)
        .findings.map((each) => ({ ...each, severity: 'major', kind: 'code' }) as const);
      const naming = { prefix: agent.id.replace(/^verifier-(\d+).*/, 'V$1'), source: 'verifier' } as const;
      const findings = await takeFindings(context, (await context.assignment()).tip, naming, proven);
      await build.write('verification', ref, result);
      return { met: result.met, findings };
    }
    await build.write('verification', ref, result);
    const findings: Finding[] = [];
    for (const [index, { description, files }] of result.findings.entries()) {
      const brief = `The goal has been built, but whoever verified it found this wanting. ${FIX_FINDING}\n${description}`;
      const spec = await build.write('spec', `${ref}/${index}`, {
        brief,
        acceptance: [`This is fixed: ${description}`],
      });
      findings.push({ title: firstLine(description, 120), files, spec });
    }
    return { met: result.met, findings };
  },
});
