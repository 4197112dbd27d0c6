import { shortenProof, summarize } from '../../workflows/rules/proof.js';
import type { Proof } from '../../workflows/schemas/proof.js';
import type { Status } from '../../workflows/schemas/status.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';

const MOST_LISTED = 5;

/** A proof's sentence and the start of its lists. `omitted` says how many items each list that was cut has lost. */
function briefProof(proof: Proof): object {
  // The criteria that have no test are the ones to act on.
  const criteria = proof.criteria.toSorted((a, b) => Math.sign(a.tests.length) - Math.sign(b.tests.length));
  const omitted = Object.entries(proof).flatMap(([name, list]) =>
    Array.isArray(list) && list.length > MOST_LISTED ? [[name, list.length - MOST_LISTED]] : [],
  );
  return {
    summary: summarize(proof),
    ...shortenProof({ ...proof, criteria }, MOST_LISTED),
    omitted: Object.fromEntries(omitted),
  };
}

/** A goal can be a megabyte and a proof can name thousands of tests, and every reply goes into the assistant's context. */
export const brief = ({ commands, ...status }: Status): object => ({
  ...status,
  goal: truncate(status.goal, 500),
  proof: status.proof && briefProof(status.proof),
  // An experiment's output would read as a failed check.
  ...(commands && {
    commands: commands.map((each) => (each.kind === 'experiment' ? { ...each, lastLines: [] } : each)),
  }),
});
