import { z } from 'zod';
import { owedEdits, stagedEdits } from '../../core/design/edits.js';
import { type Fact, factsOf, fieldsOf, openRecords, readRecords } from '../../core/design/records.js';
import { DesignStore } from '../../core/design/store.js';
import { messageOf } from '../../core/system/errors.js';
import { type Direction, type Edits, FIELDS } from '../../workflows/schemas/design.js';
import { type BuildStateName, hasEnded, toUsd } from '../../workflows/schemas/vocabulary.js';
import type { Session } from '../session.js';
import { documentProblem, latestBatch } from './batches.js';
import { type Draft, readDraft } from './interview.js';
import type { Project } from './projects.js';
import { type Medium, mediaOf } from './uploads.js';

/** All that the page shows. */
export interface View {
  folder: string;
  /** The interview has been done, here or where the store came from. */
  established: boolean;
  draft: Draft;
  media: Medium[];
  fields: Record<string, string>;
  /** The parts of the cue that are not fields. Null if it has none, or a person has given it another form. */
  look: Pick<Direction, 'style' | 'fonts' | 'logo'> | null;
  facts: Fact[];
  documents: Record<string, string>;
  staged: Edits;
  /** The labels of the changes that the documents lack. */
  owed: string[];
  locked: boolean;
  batch: { id: string; state: BuildStateName; outcome: string; spentUsd: number; capUsd: number } | null;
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

export async function readView(session: Session, project: Project): Promise<View> {
  // The batch is read before the files, so that an ended batch is always shown with everything that it wrote.
  const latest = await latestBatch(session, project);
  const batch = latest && {
    id: latest.id,
    state: latest.headline.state,
    outcome: latest.headline.outcome ?? '',
    spentUsd: (await session.ledger.money.spending(latest.id)).spentUsd,
    capUsd: toUsd(latest.headline.capNanos),
  };
  const store = new DesignStore(project.folder);
  const records = readRecords(store);
  return {
    folder: project.folder,
    established: Object.keys({ ...records.answers, ...records.cue }).length > 0,
    draft: readDraft(store),
    media: mediaOf(store),
    fields: fieldsOf(records),
    look: look.safeParse(records.cue).data ?? null,
    facts: factsOf(records),
    documents: store.documents(),
    staged: stagedEdits(store),
    owed: Object.keys(owedEdits(store)).map((field) => FIELDS[field] ?? field),
    locked: batch !== undefined && !hasEnded(batch.state),
    batch: batch ?? null,
    agentProblem: 'problem' in project.agent ? project.agent.problem : documentProblem(store),
    storeProblem: problemOf(store),
  };
}
