import { isAbsolute, posix, relative } from 'node:path';
import { followsManifest } from '../../core/ecosystems/paths.js';
import { GitError } from '../../core/git/git.js';
import { DECISIONS, PLANS, placeOf, VISUAL, WRITTEN } from '../../core/plans/names.js';
import { RefusedFilesError } from '../../core/workspace/refused-files.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { isAllowed } from '../../workflows/rules/allowed-paths.js';
import { retireMissing, retirementsOf } from '../checks/proof/retirements.js';
import type { Activity } from '../runtime/activity.js';
import { isWorkspaceIntact, WORK_LOST } from './checkpoints.js';
import { failGate, listed } from './gate-failure.js';

const MAX_WIDENING = 100;

const pathsOf = (changes: { path: string }[]) => changes.map(({ path }) => path);

/** Snapshots the workspace, and checks the diff against the files that the implementer listed and the allowed paths. */
export const inspect: Activity<'inspect'> = async (build, input, step) => {
  const { start, files: allowedPaths, strict } = input;
  const workspace = new Workspace(build, input.workspace);
  if (!(await isWorkspaceIntact(step, workspace.name, { reportsLoss: true }))) return failGate(build, input, WORK_LOST);
  const tree = await workspace.git.snapshot(start).catch((error: unknown) => {
    workspace.assertRoom();
    if (error instanceof GitError) return error;
    throw error;
  });
  if (tree instanceof RefusedFilesError) return failGate(build, input, tree.message);
  if (tree instanceof GitError) return failGate(build, input, `The files could not be committed: ${tree.message}`);
  const submission = await build.clone.commit(tree, [start], `${input.step}\n`, { deliverable: false });
  await build.clone.pinCommit(submission);

  const changes = await build.clone.changes(start, tree);
  const changed = pathsOf(changes);
  const report = await build.read('report', input.report);
  if (changed.length === 0) {
    const retires = input.spec && retireMissing(await build.read('spec', input.spec), retirementsOf(report)).length > 0;
    if (retires) return { kind: 'taken', tree, outside: [] };
    return input.mayBeEmpty ? { kind: 'empty' } : failGate(build, input, 'The diff is empty: no file has changed.');
  }

  const { files = [] } = report;
  const claims = files.map((path) =>
    posix.normalize(isAbsolute(path) ? relative(workspace.project, workspace.fromSeen(path)) : path),
  );
  const own = changed.filter((path) => !followsManifest(path, changed, allowedPaths));
  // A folder may stand for its files, but no pattern may: it would vouch for anything.
  const names = (claim: string, path: string) => path === claim || path.startsWith(claim.replace(/\/?$/, '/'));
  const unclaimed = own.filter((path) => !claims.some((claim) => names(claim, path)));
  const unchanged = claims.filter(
    (claim) => !changed.some((path) => names(claim, path)) && !followsManifest(claim, changed, allowedPaths),
  );
  const outside = own.filter((path) => !isAllowed(allowedPaths, path));
  const nested = pathsOf(changes.filter(({ isRepository, status }) => isRepository && status === 'added'));
  const pins = build.repository.submodules.map(({ path }) => build.clone.fromRoot(path));
  const submodules = changed.filter((path) => pins.includes(path));
  const planDocs = [...WRITTEN, VISUAL, DECISIONS].flatMap((name) => [
    placeOf(build.repository, name),
    `${PLANS}/${name}`,
  ]);
  const plans = input.keepPlans ? changed.filter((path) => planDocs.includes(path)) : [];
  const faults = [
    plans.length > 0 &&
      `These are plan documents, which no task may change: ${listed(plans)}. Undo that, and record any departure from them.`,
    unclaimed.length > 0 &&
      `These files changed but are not in "files": ${listed(unclaimed)}. List them, or undo them.`,
    unchanged.length > 0 &&
      `These are in "files" but are not in the diff (unchanged, or ignored by git): ${listed(unchanged)}.`,
    (strict ? outside.length > 0 : outside.length > MAX_WIDENING) &&
      `These files are outside your allowed paths (${allowedPaths.join(', ')}): ${listed(outside)}. Undo those changes.`,
    submodules.length > 0 &&
      `These are submodules, which cannot be changed here: ${listed(submodules)}. Undo those changes.`,
    nested.length > 0 && `These folders are git repositories of their own: ${listed(nested)}. Remove their .git.`,
  ].filter(Boolean);
  return faults.length > 0 ? failGate(build, input, faults.join('\n')) : { kind: 'taken', tree, outside };
};
