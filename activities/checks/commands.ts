import type { BuildContext } from '../../core/context/build-context.js';
import { detectCommands, detectDevServer } from '../../core/ecosystems/detect.js';
import type { Commands, ProjectFiles } from '../../core/ecosystems/ecosystem.js';
import { matchAny } from '../../core/ecosystems/index.js';
import { isSetupInput } from '../../core/ecosystems/paths.js';
import { hash } from '../../core/system/hash.js';

const detectAt = async (build: BuildContext, treeish: string): Promise<Commands> =>
  detectCommands(await filesAt(build, treeish));

async function filesAt({ clone }: BuildContext, treeish: string): Promise<ProjectFiles> {
  return {
    names: await clone.list(treeish),
    read: (path) => clone.read(treeish, path),
    list: (folder) => clone.list(treeish, folder, true),
    root: {
      names: await clone.list(treeish, clone.fromRoot('')),
      read: (path) => clone.read(treeish, clone.fromRoot(path)),
    },
  };
}

/** The checks come from the settings, else from the commit that fixed them, and only failing both from the tree itself. */
export async function findChecks(build: BuildContext, checksFrom: string | null, tree: string): Promise<string[]> {
  return build.settings.checks ?? (await detectAt(build, checksFrom ?? tree)).checks;
}

/** Like the checks; but a tree that brings the project's first dependency needs a setup that the base did not. */
export async function findSetup(build: BuildContext, checksFrom: string | null, tree: string): Promise<string> {
  if (build.settings.setup !== undefined) return build.settings.setup;
  const fixed = checksFrom ? (await detectAt(build, checksFrom)).setup : [];
  return (fixed.length > 0 ? fixed : (await detectAt(build, tree)).setup).join(' && ');
}

export const findDevServer = async (build: BuildContext, commit: string): Promise<string | undefined> =>
  build.settings.spot?.devServer ?? detectDevServer(await filesAt(build, commit));

const readsLayout = matchAny(({ commands }) => commands?.setupReadsLayout);

/** Changes whenever what setup would install may have: with a manifest or a lock file. */
export async function hashManifests({ clone }: BuildContext, tree: string, setup: string): Promise<string> {
  const entries = (await clone.run(['ls-tree', '-r', '-z', tree])).split('\0');
  const manifests = entries.filter((entry) => isSetupInput(entry.slice(entry.indexOf('\t') + 1)));
  const layout = readsLayout(setup) ? await clone.list(tree) : [];
  return hash([...manifests, ...layout].join());
}
