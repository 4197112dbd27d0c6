import { posix } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { readPackage } from '../../core/ecosystems/detect.js';
import { flagOf } from '../../core/ecosystems/paths.js';
import type { FileChange } from '../../core/git/clone.js';
import { findChecks } from '../workspace/checks/commands.js';

/** The changes that could weaken how work is judged, each with its reason. */
export async function findFlags(
  build: BuildContext,
  changes: FileChange[],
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
  const commands = await findChecks(build, checksFrom, tree);
  const scripts = await scriptsAt(start, 'package.json');
  const makefile = commands.some((command) => /\bmake\b/.test(command)) ? await clone.read(start, 'Makefile') : '';
  const text = [...calledScripts(commands, scripts), makefile].join('\n');
  const hooksFolder = repository.hooks?.inTree ? clone.fromRoot(repository.hooks.inTree) : null;
  const purpose = await build.latest('errand');
  const ruleFiles = purpose?.kind === 'lessons' ? Object.values(purpose.targets) : [];
  return changes.flatMap((change) => flagOf(change, { text, changedScripts, hooksFolder, ruleFiles }) ?? []);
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
