import { z } from 'zod';
import { BlockedError } from '../system/errors.js';
import { oweAgain, settleOwed } from './edits.js';
import { readJson, writeJson } from './records.js';
import { DesignStore, DOCUMENTS } from './store.js';

const PROPOSED = DesignStore.runtime('proposed.json');
const WRITTEN = DesignStore.runtime('written.json');
const MAX_UNDO = 20;

const revision = z.object({
  batch: z.string(),
  /** The changes to the store that it brings into the documents. */
  edits: z.record(z.string(), z.object({ original: z.string(), value: z.string() })),
  documents: z.array(z.object({ name: z.enum(DOCUMENTS), before: z.string(), after: z.string(), diff: z.string() })),
});

/** A batch's change to the documents. It is written only when the owner accepts it. */
export type Revision = z.infer<typeof revision>;

export const proposedRevision = (store: DesignStore): Revision | undefined =>
  revision.safeParse(readJson(store, PROPOSED)).data;

/** The revisions that can be undone, the latest last. */
export const writtenRevisions = (store: DesignStore): Revision[] =>
  z.array(revision).catch([]).parse(readJson(store, WRITTEN).revisions);

export const proposeRevision = (store: DesignStore, proposed: Revision): void => writeJson(store, PROPOSED, proposed);

export const rejectRevision = (store: DesignStore): void => store.remove(PROPOSED);

/** The documents that the owner has changed since. Either side counts as unchanged, since a write may have been cut short. */
export const changedSince = (store: DesignStore, { documents }: Revision): string[] =>
  documents
    .filter(
      ({ name, before, after }) => ![before, after].some((text) => store.readDocument(name)?.equals(Buffer.from(text))),
    )
    .map(({ name }) => name);

function write(store: DesignStore, { documents }: Revision, from: 'before' | 'after', to: 'before' | 'after'): void {
  for (const each of documents) store.writeDocument(each.name, Buffer.from(each[to]), Buffer.from(each[from]));
}

/** `batch` names the revision that the owner saw. The old text is saved first, and a repeat after a crash finishes the job. */
export function acceptRevision(store: DesignStore, batch: string): void {
  const proposed = proposedRevision(store);
  if (proposed?.batch !== batch) throw new BlockedError('That change is no longer proposed. Reload the page.');
  const changed = changedSince(store, proposed).join(' and ');
  if (changed)
    throw new BlockedError(
      `You have changed ${changed} since, so nothing was written. Reject this, and reconcile again.`,
    );
  const earlier = writtenRevisions(store).filter((each) => each.batch !== batch);
  writeJson(store, WRITTEN, { revisions: [...earlier, proposed].slice(-MAX_UNDO) });
  write(store, proposed, 'before', 'after');
  settleOwed(store, proposed.edits);
  rejectRevision(store);
}

/** Puts back the documents' text. The store keeps its values, so the documents lack those changes again. */
export function undoRevision(store: DesignStore, batch: string): void {
  const revisions = writtenRevisions(store);
  const latest = revisions.pop();
  if (latest?.batch !== batch) throw new BlockedError('That is not the latest change. Reload the page.');
  const changed = changedSince(store, latest).join(' and ');
  if (changed)
    throw new BlockedError(`You have changed ${changed} since, and undoing would lose that. Follow the diff by hand.`);
  write(store, latest, 'after', 'before');
  oweAgain(store, latest.edits);
  rejectRevision(store);
  writeJson(store, WRITTEN, { revisions });
}
