import type { TaskSpec } from '../../../core/ledger/documents.js';
import { reasonForLoss } from '../../../core/proof/retire.js';
import type { Proof, Retirement } from '../../../workflows/schemas/proof.js';
import type { ImplementerResult } from '../../../workflows/schemas/results.js';
import type { Checked } from '../run.js';

export const retirementsOf = ({ retire = [] }: Pick<ImplementerResult, 'retire'>): Retirement[] =>
  retire.map(({ test, reason }) => ({ pattern: test, reason }));

/** The tests that were already missing when a fix task began, and that its implementer retires. */
export const retireMissing = ({ missingTests = [] }: TaskSpec, asked: Retirement[]): Proof['lost'] =>
  missingTests.map((test) => ({ test, reason: reasonForLoss(test, asked) })).filter(({ reason }) => reason !== null);

export interface Retired {
  lost: Proof['lost'];
  /** What later comparisons accept. */
  accepted: Retirement[];
  /** What the reviewer is asked to judge. */
  flags: string[];
}

/**
 * What comes of the retirements that an implementer asks for. A reviewer judges the tests that a pattern matches now, so
 * only those are accepted from then on: "old" must not excuse the loss of "folds accents" in a later task. The pattern
 * itself is kept only where the gates could not name the tests that are lost.
 */
export function settleRetirements(asked: Retirement[], spec: TaskSpec, { comparison, namesLosses }: Checked): Retired {
  const lost = [...comparison.lost, ...retireMissing(spec, asked)];
  const exact = lost.flatMap(({ test, reason }): Retirement[] =>
    reason ? [{ pattern: test, reason, isExact: true }] : [],
  );
  const used = asked.filter((each) => !namesLosses || lost.some(({ test }) => reasonForLoss(test, [each])));
  return {
    lost,
    accepted: namesLosses ? exact : [...exact, ...asked],
    flags: used.map(
      ({ pattern, reason }) => `The implementer retires the test "${pattern}", so judge its reason: ${reason}`,
    ),
  };
}
