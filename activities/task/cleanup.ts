import { GitError } from '../../core/git/git.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { Activity } from '../runtime/activity.js';
import { compareClaims } from './claims.js';
import { runGates } from './gates.js';

/** Puts the cleaner's work through the gates. It is never sent back: whatever fails is simply dropped. */
export const takeCleanup: Activity<'takeCleanup'> = async (build, input, step) => {
  const { start, task, summary } = input;
  const { clone } = build;
  const workspace = new Workspace(build, input.workspace);
  const { commit, report = '' } = await build.read('candidate', input.candidate);
  const before = await clone.readTreeId(commit);
  const drop = async (text?: string) => {
    await workspace.git.restore(start, before);
    if (text) await build.log(`${step.id}/outcome`, { kind: 'cleanup', text, task });
    return null;
  };
  if (summary === null) return drop();

  const tree = await workspace.git.snapshot(start).catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });
  if (tree === null) return drop('The cleanup is dropped: its files could not be committed.');
  if (tree === before) return drop('The cleanup found nothing to change.');
  const own = new Set(await clone.changedPaths(start, before));
  const strays = (await clone.changedPaths(before, tree)).filter((path) => !own.has(path));
  if (strays.length > 0)
    return drop(`The cleanup is dropped: it changed ${strays.slice(0, 10).join(', ')}, which the task had not.`);
  if (tree === (await clone.readTreeId(start))) return drop('The cleanup is dropped: it undid the whole change.');

  const gated = await runGates(build, { ...input, report, tree }, step);
  const failedGate = 'The cleanup is dropped: it failed a gate.';
  if (gated.kind === 'refused') return drop(failedGate);
  if ((await compareClaims(build, input.spec, gated.candidate.ref, input.waived)).contradicted) return drop(failedGate);
  await build.log(`${step.id}/outcome`, { kind: 'cleanup', text: `Cleaned up: ${summary}`, task });
  return gated.candidate;
};
