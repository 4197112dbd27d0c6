import { listDetails, summarize } from '../../../workflows/rules/proof.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import { asLines } from '../describe.js';

/** What the experiments found, as text for an agent. */
const describeFindings = (proof: Proof): string[] => [
  summarize(proof),
  ...listDetails({ ...proof, criteria: [], untestable: [] }).map(
    ({ heading, items }) => `${heading}:\n${asLines(items)}`,
  ),
];

/** A proof as text for a reviewer or the verifier. */
export function describeProof(proof: Proof | undefined, unknownTests: string[] = []): string {
  if (!proof) return '';
  const covered = proof.criteria.filter(({ tests }) => tests.length > 0);
  const lists = {
    'An implementer says that no test can show its change. Judge whether that is so': proof.untestable.map(
      ({ task, reason }) => `${task}: ${reason}`,
    ),
    'Criteria with the tests that were named for them, and that passed': covered.map(
      ({ text, tests }) => `${text} (tests: ${tests.slice(0, 5).join('; ')})`,
    ),
    'The implementer also named these, but no such test passed': unknownTests,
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
