import type { BuildContext } from '../../../core/context/build-context.js';
import type { CandidateEvidence, TaskSpec } from '../../../core/ledger/documents.js';
import type { Comparison } from '../../../core/proof/against-base.js';
import { nameOf, thatRan } from '../../../core/proof/compare.js';
import { holds } from '../../../workflows/rules/proof.js';
import type { Notice } from '../../../workflows/schemas/agent.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import type { ImplementerResult } from '../../../workflows/schemas/results.js';
import { matchCriteria } from './criteria.js';
import { askForTest } from './describe.js';
import { type ChangeToProve, prove } from './prove.js';

interface Submission extends ChangeToProve {
  task: string;
  spec: TaskSpec;
  report: ImplementerResult;
}

export interface CandidateProof {
  evidence: Pick<CandidateEvidence, 'added' | 'renamed' | 'unknownTests'> & { proof: Proof };
  /** The proof does not hold, or does not show a change of behaviour that it should. */
  lacksProof: boolean;
  /** Set if the implementer should be asked for a test. */
  wantsTest?: Notice;
}

/** Proves a submission that the checks have accepted, against the commit that its task began at. */
export async function proveCandidate(
  build: BuildContext,
  submission: Submission,
  comparison: Comparison,
): Promise<CandidateProof> {
  const { task, spec, report } = submission;
  const found = await prove(build, submission, comparison);
  const isProven = found.level === 'proven';
  const untestable = report.untestable && !isProven ? [{ task, reason: report.untestable }] : [];
  const { criteria, unknownTests } = matchCriteria(
    spec.hasStockCriteria ? [] : spec.acceptance,
    report.tests,
    comparison.runs,
  );
  const proof = build.maskIn({ ...found, criteria, untestable });
  const wantsTest = spec.changesBehaviour === true && proof.tests !== null && !isProven;
  const renamed = [...comparison.renamed].map(([now, was]) => ({ was, now }));
  return {
    evidence: { proof, unknownTests, added: thatRan(comparison.added).map(nameOf), renamed },
    lacksProof: !holds(proof.level) || wantsTest || untestable.length > 0,
    ...(wantsTest && { wantsTest: { ref: await build.storeText(askForTest(proof)) } }),
  };
}
