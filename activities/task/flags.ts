import { posix } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { loadInstructions } from '../../core/context/instructions/load.js';
import { listAll } from '../../core/ecosystems/index.js';
import { flagOf } from '../../core/ecosystems/paths.js';
import type { FileChange } from '../../core/git/clone.js';
import { findChecks } from '../checks/commands.js';

/** The changes that could weaken how work is judged, each with its reason. */
export async function findFlags(
  build: BuildContext,
  changes: FileChange[],
  subject: { start: string; tree: string; checksFrom: string | null },
): Promise<string[]> {
  const { clone, repository } = build;
  const { start, tree, checksFrom } = subject;
  const changedScripts: string[] = [];
  for (const { manifest, parse } of listAll(({ commands }) => commands?.scripts)) {
    const scriptsAt = async (treeish: string, path: string) => JSON.stringify(parse(await clone.read(treeish, path)));
    for (const { path } of changes.filter((change) => posix.basename(change.path) === manifest)) {
      if ((await scriptsAt(start, path)) !== (await scriptsAt(tree, path))) changedScripts.push(path);
    }
  }
  const checks = await findChecks(build, checksFrom, tree);
  const called = listAll(({ commands }) => commands?.calledScripts?.(checks, (path) => clone.read(start, path)));
  const text = [...checks, ...(await Promise.all(called)).flat()].join('\n');
  const hooksFolder = repository.hooks?.inTree ? clone.fromRoot(repository.hooks.inTree) : null;
  const purpose = await build.latest('errand');
  const { sources } = await loadInstructions(clone, repository.base);
  const ruleFiles = [
    ...sources.map((path) => clone.fromRoot(path) + (path.endsWith('/') ? '/' : '')),
    ...(purpose?.kind === 'lessons' ? Object.values(purpose.targets) : []),
  ];
  return changes.flatMap((change) => flagOf(change, { text, changedScripts, hooksFolder, ruleFiles }) ?? []);
}
