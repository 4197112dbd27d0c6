import type { ProjectFiles } from '../ecosystems/ecosystem.js';
import { matchAny } from '../ecosystems/index.js';
import { isSetupInput } from '../ecosystems/paths.js';
import type { Clone } from '../git/clone.js';
import { splitNul } from '../git/git.js';
import { hash } from '../system/hash.js';

/** The project's files at a commit or tree, read from the clone. */
export async function filesAt(clone: Clone, treeish: string): Promise<ProjectFiles> {
  return {
    names: await clone.list(treeish),
    read: (path) => clone.read(treeish, path),
    list: (folder) => clone.list(treeish, folder, true),
    root: {
      prefix: clone.toRoot('./').replace(/^\.\/$/, ''),
      names: await clone.list(treeish, clone.fromRoot('')),
      read: (path) => clone.read(treeish, clone.fromRoot(path)),
      list: (folder) => clone.list(treeish, clone.fromRoot(folder), true),
    },
  };
}

/** Changes whenever one of the chosen files does. `isChosen` gets paths from the repository's root. */
export async function hashFiles(clone: Clone, tree: string, isChosen: (path: string) => boolean): Promise<string> {
  const entries = splitNul(await clone.run(['ls-tree', '-r', '-z', tree]));
  return hash(entries.filter((entry) => isChosen(entry.slice(entry.indexOf('\t') + 1))).join());
}

const readsLayout = matchAny(({ commands }) => commands?.setupReadsLayout);

/** Changes whenever what these setup commands install may have: with a manifest or a lock file. */
export async function hashSetupInputs(clone: Clone, tree: string, setup: string[]): Promise<string> {
  const layout = setup.some(readsLayout) ? await clone.list(tree) : [];
  return hash([...setup, await hashFiles(clone, tree, isSetupInput), ...layout].join());
}
