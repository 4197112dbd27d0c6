import type { BuildContext } from '../../../core/context/build-context.js';
import {
  type Commands,
  detectCommands,
  detectDevServer,
  MANIFESTS,
  type ProjectFiles,
  readPackage,
} from '../../../core/ecosystems/detect.js';
import { LOCK_FILES } from '../../../core/ecosystems/paths.js';
import { hash } from '../../../core/system/hash.js';

const detectAt = async (build: BuildContext, treeish: string): Promise<Commands> =>
  detectCommands(await filesAt(build, treeish));

async function filesAt({ clone }: BuildContext, treeish: string): Promise<ProjectFiles> {
  const rootNames = await clone.list(treeish, clone.fromRoot(''));
  const { workspaces } = readPackage(await clone.read(treeish, clone.fromRoot('package.json')));
  return {
    inWorkspace: Boolean(workspaces) || rootNames.includes('pnpm-workspace.yaml'),
    names: await clone.list(treeish),
    rootNames,
    read: (path) => clone.read(treeish, path),
    list: (folder) => clone.list(treeish, folder, true),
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

/** Changes whenever what setup would install may have: with a manifest or a lock file. */
export async function hashManifests({ clone }: BuildContext, tree: string, setup: string): Promise<string> {
  const names = new Set([...MANIFESTS, ...Object.keys(LOCK_FILES)]);
  const entries = (await clone.run(['ls-tree', '-r', '-z', tree])).split('\0');
  const manifests = entries.filter(
    (entry) => names.has(entry.replace(/^.*[\t/]/s, '')) || /requirements[^/]*\.txt$/.test(entry),
  );
  // Setuptools finds a project's packages by its top-level names, and refuses to install once it finds two.
  const layout = /pip install .*-e /.test(setup) ? await clone.list(tree) : [];
  return hash([...manifests, ...layout].join());
}
