import type { CandidateEvidence } from '../../../core/ledger/documents.js';
import { listDetails, listFirst, summarize } from '../../../workflows/rules/proof.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import { asLines } from '../describe.js';

/** The summary counts the tests that prove a change, so a few examples of them will do. */
const MOST_PROVING = 3;

/** What the experiments found, as text for an agent. */
const describeFindings = (proof: Proof): string[] => [
  summarize(proof),
  ...listDetails({ ...proof, failWithoutChange: listFirst(proof.failWithoutChange, MOST_PROVING, String) }).map(
    ({ heading, items }) => `${heading}:\n${asLines(items)}`,
  ),
];

/** A proof as text for the verifier, or with `claims` for a reviewer, who has the numbered criteria and judges their tests. */
export function describeProof(proof: Proof | undefined, claims?: Pick<CandidateEvidence, 'unknownTests'>): string {
  if (!proof) return '';
  const covered = (claims ? proof.criteria : []).flatMap(({ tests }, index) =>
    tests.length > 0 ? `${index + 1}: ${tests.slice(0, 5).join('; ')}` : [],
  );
  const lists = {
    'An implementer says that no test can show its change. Judge whether that is so': proof.untestable.map(
      ({ task, reason }) => `${task}: ${reason}`,
    ),
    'The passing tests that were named for each criterion': covered,
    'The implementer also named these, but no such test passed': claims?.unknownTests ?? [],
  };
  const bare = proof.criteria.filter(({ tests }) => tests.length === 0).map(({ text }) => `- ${text}`);
  return [
    ...describeFindings(proof),
    ...Object.entries(lists).flatMap(([heading, items]) => (items.length > 0 ? `${heading}:\n${asLines(items)}` : [])),
    ...(bare.length > 0 ? [`Criteria with no test, which you must check yourself:\n${bare.join('\n')}`] : []),
  ].join('\n');
}

/** What an implementer is told when its task should change behaviour, and no test shows that it does. */
export const askForTest = (proof: Proof): string =>
  [
    'The checks accept your change, but no test shows it. The task should change behaviour, so the tests were also run with your source undone.',
    ...describeFindings(proof),
    'Add a test that the checks run, that fails without your change and passes with it. If no test can show the change, say why in "untestable". Then submit again; you are asked only this once.',
  ].join('\n');
