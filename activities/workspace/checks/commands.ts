import { type BuildContext, digestOf } from '../../context.js';
import { LOCK_FILES } from '../../task/paths.js';
import { type Commands, detectCommands, MANIFESTS } from './detect.js';

const MAX_REMEMBERED = 200;
const detected = new Map<string, Commands>();

/** What a commit or tree calls for. Its id fixes its content, so the answer is remembered. */
async function detectAt({ clone, repository: { subdir } }: BuildContext, treeish: string): Promise<Commands> {
  const key = `${treeish} ${subdir}`;
  const known = detected.get(key);
  if (known) return known;
  const names = await clone.list(treeish);
  const commands = await detectCommands({
    names,
    rootNames: subdir ? await clone.list(treeish, clone.fromRoot('')) : names,
    read: (path) => clone.read(treeish, path),
    list: (folder) => clone.list(treeish, folder, true),
  });
  if (detected.size >= MAX_REMEMBERED) detected.clear();
  detected.set(key, commands);
  return commands;
}

/** The checks come from the settings, else from the commit that fixed them, and only failing both from the tree itself. */
export async function checksFor(build: BuildContext, checksFrom: string | null, tree: string): Promise<string[]> {
  return build.settings.checks ?? (await detectAt(build, checksFrom ?? tree)).checks;
}

/** Like the checks; but a tree that brings the project's first dependency needs a setup that the base did not. */
export async function setupFor(build: BuildContext, checksFrom: string | null, tree: string): Promise<string> {
  if (build.settings.setup !== undefined) return build.settings.setup;
  const fixed = checksFrom ? (await detectAt(build, checksFrom)).setup : [];
  return (fixed.length > 0 ? fixed : (await detectAt(build, tree)).setup).join(' && ');
}

/** Changes whenever a manifest or lock file does, and with it what setup would install. */
export async function manifestsDigest({ clone }: BuildContext, tree: string): Promise<string> {
  const names = new Set([...MANIFESTS, ...Object.keys(LOCK_FILES)]);
  const entries = (await clone.run(['ls-tree', '-r', '-z', tree])).split('\0');
  return digestOf(
    entries
      .filter((entry) => names.has(entry.replace(/^.*[\t/]/s, '')) || /requirements[^/]*\.txt$/.test(entry))
      .join(),
  );
}
