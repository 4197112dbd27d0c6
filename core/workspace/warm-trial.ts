import { lstatSync, renameSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { ECOSYSTEMS } from '../ecosystems/index.js';
import type { Trial } from '../ledger/evidence.js';
import { removeTree } from '../system/files.js';
import { recallTrial, rememberTrial, resultsFile } from './base-results.js';
import { useCaches } from './build-caches.js';
import type { WorkspaceContext } from './context.js';
import { holdsOtherSetup } from './saved-setup.js';
import { copySharedCaches, hasSharedCaches, shareCaches } from './shared-caches.js';
import type { Workspace } from './workspace.js';

export interface TrialOptions {
  /** An earlier pass of the same commands may stand for the trial. No workspace is made then. */
  recall?: boolean;
}

/**
 * Runs a trial on the base with caches of its own, which no agent's command can write meanwhile. When it ends they become
 * the build's caches, and if all that wrote them was the user's own, a copy is kept for later builds.
 */
export async function withOwnCaches(
  workspace: Workspace<WorkspaceContext>,
  found: ProjectCommands,
  { recall = false }: TrialOptions,
  runTrial: (caches: string) => Promise<Trial>,
): Promise<Trial> {
  const { build } = workspace;
  const trusted = ![...found.setup, ...found.checks].some(({ byAgent }) => byAgent);
  const mayShare = trusted && build.repository.ownBase === true;
  // A server behind an allowed port may have changed or stopped, and nothing here would show it.
  const file = trusted && build.settings.allow.ports.length === 0 ? await resultsFile(build, found) : undefined;
  const remembered = file && recall && hasSharedCaches(build) && recallTrial(file, found);
  const caches = await copySharedCaches(build);
  // Without shared caches, or this base's saved setup, the trial is worth running again, since it makes them.
  const setup = found.setup.map(({ command }) => command);
  const recalled = remembered && !(await holdsOtherSetup(build, caches.path, setup)) && remembered;
  if (!recalled) await removeTree(join(caches.path, 'installed'));
  const trial = recalled || (await runTrial(caches.path));
  if (!recalled) {
    const isTidy = await setAsideDependencies(workspace, caches.path);
    // A command that was stopped may have left a download half written.
    const ran = trial.checks.every(({ exitCode, outcome }) => exitCode !== null && outcome !== 'could-not-run');
    if (mayShare && isTidy && ran && trial.checks.length > 0) await shareCaches(build, caches);
    if (mayShare && file) rememberTrial(file, found, trial);
  }
  useCaches(build, caches.path);
  return trial;
}

/** Keeps the dependencies that the trial compiled, and drops whatever it made of the project's own source. */
async function setAsideDependencies(workspace: Workspace<WorkspaceContext>, caches: string): Promise<boolean> {
  const { clone, repository, settings } = workspace.build;
  const paths = await clone.list(repository.base, clone.fromRoot(''), true);
  const names = new Set(paths.map((path) => posix.basename(path)));
  const scripts = ECOSYSTEMS.flatMap(({ files, workspace: { keepDependencies } = {} }) =>
    keepDependencies && files?.manifests?.some((name) => names.has(name)) ? `(${keepDependencies}\n)` : [],
  );
  if (scripts.length === 0) return true;
  const script = ['set -e -o pipefail', 'KEEP=~/.kept; rm -rf "$KEEP"', ...scripts].join('\n');
  const options = { cwd: workspace.root, network: false, timeoutMs: settings.timeouts.checkMs };
  if ((await workspace.run(script, options)).exitCode !== 0) return false;
  const kept = join(workspace.home, '.kept');
  await removeTree(join(caches, 'compiled'));
  if (lstatSync(kept, { throwIfNoEntry: false })?.isDirectory()) renameSync(kept, join(caches, 'compiled'));
  return true;
}
