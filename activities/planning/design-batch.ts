import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import type { Rewrite } from '../../core/design/check.js';
import { applyStaged, owedEdits, parseEdits, settleOwed } from '../../core/design/edits.js';
import { acceptRevision, changedSince, proposeRevision } from '../../core/design/revisions.js';
import { DesignStore, DOCUMENTS } from '../../core/design/store.js';
import { withFiles } from '../../core/git/compose.js';
import { describeMissing } from '../../core/git/missing.js';
import { BlockedError } from '../../core/system/errors.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { type Edits, kindOf } from '../../workflows/schemas/design.js';
import type { Activity } from '../runtime/activity.js';

const SHOWN = 'owed';

export function storeOf({ repository: { location } }: BuildContext): DesignStore {
  if (!existsSync(location)) throw new BlockedError(describeMissing(location));
  return new DesignStore(location);
}

export const applyEdits: Activity<'applyEdits'> = async (build) => {
  applyStaged(storeOf(build));
  await build.write('result', SHOWN, owedEdits(storeOf(build)));
};

/** The changes that the batch is to bring into the documents. */
export const editsOf = async (build: BuildContext): Promise<Edits> => parseEdits(await build.read('result', SHOWN));

/** Each document of the batch, as it found it and as the agent has left it. */
export async function rewritesIn(workspace: Workspace): Promise<Rewrite[]> {
  const { clone, repository } = workspace.build;
  const rewrites = [];
  for (const name of DOCUMENTS) {
    const before = await clone.read(repository.base, name);
    const file = join(workspace.root, name);
    const isThere = lstatSync(file, { throwIfNoEntry: false })?.isFile();
    if (before !== null) rewrites.push({ name, before, after: isThere ? readFileSync(file, 'utf8') : before });
  }
  return rewrites;
}

/** Proposes the agent's documents to the owner. The commit is in the batch's own clone, where `diff` finds it. */
export const returnDocuments: Activity<'returnDocuments'> = async (build, input) => {
  const { clone, repository } = build;
  const store = storeOf(build);
  const changed = (await rewritesIn(new Workspace(build, input.workspace))).filter((it) => it.after !== it.before);
  const tree = await withFiles(clone, repository.base, Object.fromEntries(changed.map((it) => [it.name, it.after])));
  const commit = await clone.commit(tree, [repository.base], 'Reconcile the documents\n', { deliverable: false });
  const tip = changed.length > 0 ? await clone.pinCommit(commit) : repository.base;
  const documents = [];
  for (const each of changed)
    documents.push({
      ...each,
      diff: await clone.run(['diff', '--text', '--no-color', '--no-ext-diff', repository.base, tip, '--', each.name]),
    });
  const revision = { batch: input.build, edits: await editsOf(build), documents };
  const kept = changedSince(store, revision);
  if (kept.length > 0) return { tip, written: [], kept };
  if (documents.length > 0) {
    proposeRevision(store, revision);
    // Release 0.1.0 may have scheduled this step, and its workflow then reports the documents as written.
    if (!input.review) acceptRevision(store, revision.batch);
  } else {
    // No request was carried out, so the owner's words stay on the page.
    const values = Object.entries(revision.edits).filter(([field]) => kindOf(field) !== 'request');
    settleOwed(store, Object.fromEntries(values));
  }
  return { tip, written: documents.map(({ name }) => name), kept };
};
