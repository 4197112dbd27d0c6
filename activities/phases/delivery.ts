import type { BuildContext } from '../../core/context/build-context.js';
import { assertPresent } from '../../core/git/missing.js';
import { pushBranch } from '../../core/git/remote.js';
import type { TaskSpec } from '../../core/ledger/documents.js';
import { readMinorIssues } from '../../core/reports/evidence.js';
import { bullets, section } from '../../core/reports/markdown.js';
import { renderReport } from '../../core/reports/report.js';
import type { Activity } from '../runtime/activity.js';

/** Returns why the remote refused, or null. With `from`, the branch must still be at that commit. */
export async function push({ clone, repository }: BuildContext, commit: string, branch: string, from?: string) {
  return (await pushBranch(clone, { url: repository.location, commit, branch, from }))?.reason ?? null;
}

export const publish: Activity<'publish'> = async (build, { tip }) => {
  const { clone, repository } = build;
  const { branch, remote, location } = repository;
  await clone.pinCommit(tip);
  assertPresent(repository);
  const reason = remote ? await push(build, tip, branch) : await build.checkout.receiveBranch(clone, tip, branch);
  if (reason === null) return null;
  const fix = remote
    ? `Check that ${location} is still there, that you may push to it and that nobody has moved the branch. Then retry.`
    : 'If it is checked out, switch to another branch; if you have moved it, rename it. Then retry.';
  return build.mask(`The branch ${branch} could not be moved to ${tip.slice(0, 7)}:\n${reason}\n${fix}`);
};

export async function storeFinding(
  build: BuildContext,
  step: string,
  title: string,
  files: string[],
  detail: string,
  missingTests: string[] = [],
) {
  const spec: TaskSpec = {
    brief: `${title}.\n${detail}`,
    acceptance: [`${title}.`, 'No test or check is weakened.'],
    hasStockCriteria: true,
    ...(missingTests.length > 0 && { missingTests }),
  };
  return { title, files, spec: await build.write('spec', `${step}/fix`, spec) };
}

/** A note such as "fix the two minor issues" points at what the user saw, so whoever works on it or judges it sees that too. */
export const describeRevision: Activity<'describeRevision'> = async (build, { step, note }) => {
  const { ledger, id } = build;
  const latest = new Map((await ledger.evidence.reviews(id)).map(({ task, feedback }) => [task, feedback]));
  const reviews = [...latest].flatMap(([task, feedback]) => (feedback ? `${task}: ${feedback}` : []));
  return build.write('spec', step, {
    brief: `The user looked at the result, and asks for this change:\n${note}`,
    acceptance: [note],
    minorFindings: await readMinorIssues(ledger, id),
    seen: `${await renderReport(ledger, id, {})}\n${section("The reviewers' last words", bullets(reviews))}`,
  });
};
