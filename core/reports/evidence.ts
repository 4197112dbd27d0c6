import { summarize } from '../../workflows/rules/proof.js';
import type { CardEvidence, Status } from '../../workflows/schemas/status.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';
import type { Documents } from '../ledger/documents.js';
import type { LedgerStore } from '../ledger/store.js';

// The approval card and the report are both written from these lists.

export async function readAssumptions({ content }: LedgerStore, build: string): Promise<string[]> {
  const intake = (await content.all(build, 'intake')).at(-1)?.body;
  const made = await content.events(build, { kind: 'assumption' });
  return [...(intake?.assumptions ?? []), ...made.map(({ task, text }) => (task ? `${task}: ${text}` : text))];
}

/** What the reviewers found, and did not hold a task back for. */
export async function readMinorIssues({ evidence }: LedgerStore, build: string): Promise<string[]> {
  const found = (await evidence.reviews(build)).flatMap(({ task, issues }) =>
    issues.filter(({ severity }) => severity === 'minor').map(({ description }) => `${task}: ${description}`),
  );
  return [...new Set(found)];
}

/** A sentence for each piece of guidance that came after the last turn of any agent. */
export async function readUnreadGuidance({ content }: LedgerStore, build: string): Promise<string[]> {
  return (await content.unreadGuidance(build)).map(
    (text) => `No agent has read your guidance: ${firstLine(text, 200)}`,
  );
}

export async function readEvidence(
  ledger: LedgerStore,
  { id, proof, gaps = [], budget }: Status,
  size: Documents['proof']['size'],
): Promise<CardEvidence> {
  const findings = (await ledger.content.all(id, 'finding')).map(({ body }) => body);
  const minor = findings.filter(({ severity }) => severity === 'minor').map(({ description }) => description);
  return {
    proof: proof && summarize(proof),
    size: proof && size ? { files: size.files, added: size.lines - size.removed, removed: size.removed } : null,
    assumptions: await readAssumptions(ledger, id),
    gaps: [...gaps, ...(await readUnreadGuidance(ledger, id))],
    minorFindings: [...(await readMinorIssues(ledger, id)), ...new Set(minor)],
    spentUsd: budget.spentUsd,
  };
}
