import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { applyStaged, owedEdits, settleOwed } from '../../core/design/edits.js';
import { DesignStore, DOCUMENTS } from '../../core/design/store.js';
import { withFiles } from '../../core/git/compose.js';
import { describeMissing } from '../../core/git/missing.js';
import { BlockedError } from '../../core/system/errors.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { Edits } from '../../workflows/schemas/design.js';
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

/** Each document of the batch, as it found it and as the agent has left it. */
export async function revisionsIn(workspace: Workspace) {
  const { clone, repository } = workspace.build;
  const revisions = [];
  for (const name of DOCUMENTS) {
    const before = await clone.read(repository.base, name);
    const file = join(workspace.root, name);
    const isThere = lstatSync(file, { throwIfNoEntry: false })?.isFile();
    if (before !== null) revisions.push({ name, before, after: isThere ? readFileSync(file, 'utf8') : before });
  }
  return revisions;
}

/** Copies the documents to the project. The commit is in the batch's own clone, where `diff` finds it. */
export const returnDocuments: Activity<'returnDocuments'> = async (build, input) => {
  const { clone, repository } = build;
  const store = storeOf(build);
  const changed = (await revisionsIn(new Workspace(build, input.workspace))).filter((it) => it.after !== it.before);
  const tree = await withFiles(clone, repository.base, Object.fromEntries(changed.map((it) => [it.name, it.after])));
  const commit = await clone.commit(tree, [repository.base], 'Reconcile the documents\n', { deliverable: false });
  const tip = await clone.pinCommit(commit);
  const [written, kept]: [string[], string[]] = [[], []];
  for (const { name, before, after } of changed)
    (store.writeDocument(name, Buffer.from(after), Buffer.from(before)) ? written : kept).push(name);
  const isSettled = Object.keys(owedEdits(store)).length === 0;
  if (kept.length === 0 && !isSettled) settleOwed(store, (await build.read('result', SHOWN)) as Edits);
  return { tip, written, kept };
};
