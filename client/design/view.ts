import { z } from 'zod';
import { lossesIn } from '../../core/design/check.js';
import { disagreements } from '../../core/design/disagreements.js';
import { owedEdits, stagedEdits } from '../../core/design/edits.js';
import { type Fact, factsOf, fieldsOf, openRecords, readRecords } from '../../core/design/records.js';
import { changedSince, proposedRevision, type Revision, writtenRevisions } from '../../core/design/revisions.js';
import { DesignStore } from '../../core/design/store.js';
import { messageOf } from '../../core/system/errors.js';
import { type Direction, type Edits, labelOf, type Typeface } from '../../workflows/schemas/design.js';
import { type BuildStateName, hasEnded, toUsd } from '../../workflows/schemas/vocabulary.js';
import type { Session } from '../session.js';
import { documentProblem, latestBatch } from './batches.js';
import { type Draft, hasUnsentWork, presentLook, readDraft } from './draft.js';
import { fontsOf } from './fonts.js';
import type { Project } from './projects.js';
import { type Medium, mediaOf } from './uploads.js';

export interface RevisionView {
  batch: string;
  /** `reworded` are the owner's lines that lose more than an old value. */
  documents: { name: string; diff: string; reworded: string[] }[];
  /** The documents that the owner has changed since, which rules out writing it or undoing it. */
  changedSince: string[];
}

/** All that the page shows. */
export interface View {
  folder: string;
  /** The interview has been done, here or where the store came from. */
  established: boolean;
  draft: Draft;
  /** The draft has answers or uploads that the store lacks. */
  unsent: boolean;
  /** The values that a new direction would replace, by field. */
  keepable: Record<string, string>;
  media: Medium[];
  /** The fonts that can be chosen. */
  fonts: Typeface[];
  fields: Record<string, string>;
  /** The parts of the cue that are not fields. Null if it has none, or a person has given it another form. */
  look: Pick<Direction, 'style' | 'fonts' | 'logo'> | null;
  facts: Fact[];
  documents: Record<string, string>;
  staged: Edits;
  /** The labels of the changes that the documents lack. */
  owed: string[];
  /** The same changes, by field. */
  owedEdits: Edits;
  /** `original` is what the documents say, and `value` is what the store says. */
  disagreements: Edits;
  /** The revision that waits for the owner. */
  proposed: RevisionView | null;
  /** The latest revision that was written, which can be undone. */
  written: RevisionView | null;
  locked: boolean;
  batch: {
    id: string;
    state: BuildStateName;
    outcome: string;
    hasChange: boolean;
    spentUsd: number;
    capUsd: number;
  } | null;
  /** Why no agent can run. */
  agentProblem: string | null;
  /** Why the store cannot be written. */
  storeProblem: string | null;
}

const font = z.object({ family: z.string(), file: z.string(), weight: z.number().catch(400) });
const look = z.object({
  style: z.string().catch('grid'),
  fonts: z.object({ display: font, text: font }),
  logo: z.string().optional(),
});

function problemOf(store: DesignStore): string | null {
  try {
    openRecords(store);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

function viewOf(store: DesignStore, revision: Revision | undefined): RevisionView | null {
  if (!revision) return null;
  const losses = lossesIn(revision.documents, revision.edits);
  const documents = revision.documents.map(({ name, diff }) => ({
    name,
    diff,
    reworded: losses.filter((each) => each.name === name).map(({ line }) => line),
  }));
  return { batch: revision.batch, documents, changedSince: changedSince(store, revision) };
}

export async function readView(session: Session, project: Project): Promise<View> {
  // The batch is read before the files, so that an ended batch is always shown with everything that it wrote.
  const latest = await latestBatch(session, project);
  const batch = latest && {
    id: latest.id,
    state: latest.headline.state,
    outcome: latest.headline.outcome ?? '',
    hasChange: latest.headline.tip !== latest.input.base,
    spentUsd: (await session.ledger.money.spending(latest.id)).spentUsd,
    capUsd: toUsd(latest.headline.capNanos),
  };
  const store = new DesignStore(project.folder);
  const records = readRecords(store);
  return {
    folder: project.folder,
    established: Object.keys({ ...records.answers, ...records.cue }).length > 0,
    draft: readDraft(store),
    unsent: hasUnsentWork(store),
    keepable: presentLook(store),
    media: mediaOf(store),
    fonts: fontsOf(store),
    fields: fieldsOf(records),
    look: look.safeParse(records.cue).data ?? null,
    facts: factsOf(records),
    documents: store.documents(),
    staged: stagedEdits(store),
    owed: [...new Set(Object.keys(owedEdits(store)).map(labelOf))],
    owedEdits: owedEdits(store),
    disagreements: disagreements(store),
    proposed: viewOf(store, proposedRevision(store)),
    written: viewOf(store, writtenRevisions(store).at(-1)),
    locked: batch !== undefined && !hasEnded(batch.state),
    batch: batch ?? null,
    agentProblem: 'problem' in project.agent ? project.agent.problem : documentProblem(store),
    storeProblem: problemOf(store),
  };
}
