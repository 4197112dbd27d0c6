import { isAbsolute, posix, relative } from 'node:path';
import type { HostActivities, Refused } from '../../workflows/ports.js';
import { holds } from '../../workflows/rules/partition.js';
import { headline } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../activity.js';
import type { BuildContext } from '../context.js';
import type { Change } from '../git/clone.js';
import { GitError } from '../git/git.js';
import { DECISIONS, placeOf, WRITTEN } from '../plans/names.js';
import { hookTrouble } from '../workspace/checks/base.js';
import { checksFor } from '../workspace/checks/commands.js';
import { readPackage } from '../workspace/checks/detect.js';
import { describeChecks, ensureSetup, newFailures, runChecks } from '../workspace/checks/run.js';
import { howItEnded } from '../workspace/command.js';
import { Workspace } from '../workspace/workspace.js';
import { commitMessage, withTrailers } from './message.js';
import { flagOf, followsManifest, isLockFile, isMarkdown, LOCK_FILES, risksOf } from './paths.js';
import { touchesOf } from './touches.js';

const MAX_WIDENING = 100;
const CANNOT_RUN =
  /: (command )?not found$|^(fatal: cannot (exec|run)|env: ).*No such file|No module named|`pre-commit` not found/m;

const listed = (paths: string[]) =>
  paths.slice(0, 30).join(', ') + (paths.length > 30 ? `, and ${paths.length - 30} more` : '');

/** Logs a gate's failure, and stores it for the implementer. */
export async function refuse(
  build: BuildContext,
  { step, task }: { step: string; task: string },
  reason: string,
): Promise<Refused> {
  await build.note(step, 'gate-failed', `Refused: ${headline(reason, 200).replace(/:$/, '')}`, task);
  return {
    kind: 'refused',
    why: { ref: await build.keep(`Your submission was not accepted.\n${reason}\n\nMend this, then submit again.`) },
  };
}

/** Takes the workspace's files as a tree, and holds the diff against the claim and the partition. */
export const inspect: Activity<HostActivities['inspect']> = async (build, input) => {
  const { start, files: partition, strict } = input;
  const workspace = new Workspace(build, input.workspace);
  const tree = await workspace.git.snapshot(start).catch((error: unknown) => {
    workspace.assertRoom();
    if (error instanceof GitError) return error;
    throw error;
  });
  if (tree instanceof GitError) return refuse(build, input, `The files could not be committed: ${tree.message}`);
  await build.clone.keep(await build.clone.commit(tree, [start], `${input.step}\n`, { deliverable: false }));

  const changes = await build.clone.changes(start, tree);
  const changed = changes.map(({ path }) => path);
  if (changed.length === 0 && input.mayBeEmpty) return { kind: 'empty' };
  if (changed.length === 0) return refuse(build, input, 'The diff is empty: no file has changed.');

  const { files = [] } = await build.read('report', input.report);
  const claims = files.map((path) => posix.normalize(isAbsolute(path) ? relative(workspace.project, path) : path));
  const own = changed.filter((path) => !followsManifest(path, changed, partition));
  // A folder may stand for its files, but no pattern may: it would vouch for anything.
  const names = (claim: string, path: string) => path === claim || path.startsWith(claim.replace(/\/?$/, '/'));
  const unclaimed = own.filter((path) => !claims.some((claim) => names(claim, path)));
  const unchanged = claims.filter(
    (claim) => !changed.some((path) => names(claim, path)) && !followsManifest(claim, changed, partition),
  );
  const outside = own.filter((path) => !holds(partition, path));
  const nested = changes
    .filter(({ isRepository, status }) => isRepository && status === 'added')
    .map(({ path }) => path);
  const pins = build.repository.submodules.map(({ path }) => build.clone.fromRoot(path));
  const written = changes.filter(({ status }) => status !== 'deleted').map(({ path }) => path);
  const pointers = [
    ...changed.filter((path) => pins.includes(path)),
    ...(build.repository.lfs ? await workspace.git.keptInLfs(written) : []),
  ];
  const papers = [...WRITTEN, DECISIONS].map((name) => placeOf(build.repository, name));
  const plans = input.keepPlans ? changed.filter((path) => papers.includes(path)) : [];
  const faults = [
    plans.length > 0 &&
      `These are plan documents, which no task may change: ${listed(plans)}. Undo that, and record any departure from them.`,
    unclaimed.length > 0 &&
      `These files changed but are not in "files": ${listed(unclaimed)}. List them, or undo them.`,
    unchanged.length > 0 &&
      `These are in "files" but are not in the diff (unchanged, or ignored by git): ${listed(unchanged)}.`,
    (strict ? outside.length > 0 : outside.length > MAX_WIDENING) &&
      `These files are outside your partition (${partition.join(', ')}): ${listed(outside)}. Undo those changes.`,
    pointers.length > 0 &&
      `These are submodules or files in Git LFS, which cannot be changed here: ${listed(pointers)}. Undo those changes.`,
    nested.length > 0 && `These folders are git repositories of their own: ${listed(nested)}. Remove their .git.`,
  ].filter(Boolean);
  return faults.length > 0 ? refuse(build, input, faults.join('\n')) : { kind: 'taken', tree, outside };
};

/** Runs the repository's hooks and checks on a submission, and makes it a candidate if they accept it. */
export const runGates: Activity<HostActivities['runGates']> = async (build, input, step) => {
  const { start, task, checksFrom } = input;
  const { clone } = build;
  const workspace = new Workspace(build, input.workspace);
  const turnAway = async (tree: string, reason: string) => {
    await workspace.git.restore(start, tree);
    return refuse(build, input, reason);
  };

  await workspace.git.restore(start, input.tree);
  const marked = await conflictMarkers(build, start, input.tree);
  if (marked.length > 0) return refuse(build, input, `These files still hold conflict markers: ${listed(marked)}.`);
  // Hooks often run installed tools, so setup comes before them.
  const failedSetup = await ensureSetup(workspace, { start, tree: input.tree, checksFrom });
  if (failedSetup)
    return turnAway(input.tree, await describeChecks(build, [{ ...failedSetup, standing: 'new-failure' }]));

  const { commitSubject = '', summary } = await build.read('report', input.report);
  const message = commitMessage(commitSubject, summary, build.id, task);
  const hooked = await workspace.git.commitWithHooks(start, input.tree, message);
  if ('refusal' in hooked) {
    workspace.assertRoom();
    // A hook that cannot run is not the implementer's to mend. If it fails again after the card, it is told all the same.
    const { refusedHosts, output: said } = hooked.refusal;
    if (!step.interrupted && (refusedHosts.length > 0 || CANNOT_RUN.test(said)))
      throw await hookTrouble(build, hooked.refusal);
    const output = await build.excerpt(said.trim(), 6000);
    return turnAway(
      input.tree,
      `The repository's hooks refused the commit (${howItEnded(hooked.refusal)}):\n${output}`,
    );
  }
  const { tree } = hooked;
  const changes = await clone.changes(start, tree);
  if (tree !== input.tree) {
    const submitted = new Set((await clone.changes(start, input.tree)).map(({ path }) => path));
    const added = changes.map(({ path }) => path).filter((path) => !submitted.has(path));
    if (added.length > 0)
      return turnAway(
        tree,
        `The repository's hooks also changed ${listed(added)}. Look at that, and list it in "files".`,
      );
    if (changes.length === 0) return turnAway(tree, "The diff is empty once the repository's hooks have run.");
  }

  const { check: narrower } = await build.read('spec', input.spec);
  const checks = await runChecks(workspace, { start, tree, checksFrom }, { fresh: false, narrower });
  if (newFailures(checks).length > 0) return turnAway(tree, await describeChecks(build, newFailures(checks)));
  await workspace.git.restore(start, tree);

  const commit = await clone.keep(
    await clone.commit(tree, [start], withTrailers(hooked.message, build.id, task), { deliverable: false }),
  );
  const flags = await flagsOf(build, changes, { start, tree, checksFrom });
  const ref = await build.write('candidate', input.step, {
    task,
    start,
    commit,
    summary,
    flags,
    checks,
    report: input.report,
  });
  const paths = changes.map(({ path }) => path);
  const lines = changes.reduce<number | null>(
    (sum, change) => (sum === null || change.lines === null ? null : sum + change.lines),
    0,
  );
  const codeLines = changes.reduce((sum, change) => sum + (isLockFile(change.path) ? 0 : (change.lines ?? 0)), 0);
  const touches = input.audited
    ? touchesOf(changes, `${await clone.diff(start, tree, { omit: Object.keys(LOCK_FILES) })}`)
    : [];
  const facts = {
    files: paths.length,
    lines,
    codeLines,
    touches,
    markdownOnly: paths.every(isMarkdown),
    risk: risksOf(paths),
  };
  const oldFailures = checks.some(({ standing }) => standing === 'old-failure');
  return { kind: 'passed', candidate: { commit, ref, ...facts, sensitive: flags.length > 0, oldFailures } };
};

/** Files with the markers of a conflict that we left for the implementer. Ours are labelled with HEAD. */
async function conflictMarkers({ clone, repository }: BuildContext, start: string, tree: string): Promise<string[]> {
  const since = (await clone.messageOf(start)).startsWith(CONFLICTED) ? repository.base : start;
  const found = await clone.run([
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--no-textconv',
    '--diff-filter=d',
    '-G^<<<<<<< HEAD',
    since,
    tree,
  ]);
  const suspects = found.split('\0').filter(Boolean).map(clone.fromRoot);
  const texts = await Promise.all(suspects.map((path) => clone.read(tree, path)));
  return suspects.filter((_, index) => /^<{7} HEAD[\s\S]*^>{7} [0-9a-f]{7}/m.test(texts[index] ?? ''));
}

/** The message of the scratch commit that a merge's fix task begins at. */
export const CONFLICTED = 'A merge to be settled';

async function flagsOf(
  build: BuildContext,
  changes: Change[],
  subject: { start: string; tree: string; checksFrom: string | null },
): Promise<string[]> {
  const { clone, repository } = build;
  const { start, tree, checksFrom } = subject;
  const scriptsAt = async (treeish: string, path: string) => readPackage(await clone.read(treeish, path)).scripts;
  const changedScripts: string[] = [];
  for (const { path } of changes.filter((change) => posix.basename(change.path) === 'package.json')) {
    if (JSON.stringify(await scriptsAt(start, path)) !== JSON.stringify(await scriptsAt(tree, path)))
      changedScripts.push(path);
  }
  const commands = await checksFor(build, checksFrom, tree);
  const scripts = await scriptsAt(start, 'package.json');
  const makefile = commands.some((command) => /\bmake\b/.test(command)) ? await clone.read(start, 'Makefile') : '';
  const text = [...calledScripts(commands, scripts), makefile].join('\n');
  const hooksFolder = repository.hooks?.inTree ? clone.fromRoot(repository.hooks.inTree) : null;
  return changes.flatMap((change) => flagOf(change, { text, changedScripts, hooksFolder }) ?? []);
}

/** The commands, and the package scripts that they reach. */
function calledScripts(commands: string[], scripts: Record<string, string>): string[] {
  const reached = new Set(commands);
  for (const command of reached) {
    const words = command.split(/[\s;&|]+/);
    for (const [name, script] of Object.entries(scripts)) {
      if (words.includes(name) || words.includes(name.replace(/^(pre|post)/, ''))) reached.add(script);
    }
  }
  return [...reached];
}
