import { BlockedError } from '../system/errors.js';
import type { Clone } from './clone.js';
import { splitNul } from './git.js';

/** The commit's tree with these files put in, by their paths from the project's folder. */
export async function withFiles(clone: Clone, commit: string, files: Record<string, string>): Promise<string> {
  const blobs: [string, string][] = [];
  for (const [path, input] of Object.entries(files))
    blobs.push([clone.toRoot(path), await clone.run(['hash-object', '-w', '--no-filters', '--stdin'], { input })]);
  return graft(clone, await clone.readTreeId(commit), blobs);
}

async function graft(clone: Clone, tree: string | undefined, blobs: [string, string][]): Promise<string> {
  const listed = tree ? splitNul(await clone.run(['ls-tree', '-z', tree])) : [];
  const entries = new Map(
    listed.map((line) => [line.slice(line.indexOf('\t') + 1), line.slice(0, line.indexOf('\t'))]),
  );
  for (const name of new Set(blobs.map(([path]) => path.replace(/\/.*/, '')))) {
    const file = blobs.find(([path]) => path === name);
    if (file) {
      entries.set(name, `100644 blob ${file[1]}`);
      continue;
    }
    const [, type = 'tree', id] = entries.get(name)?.split(' ') ?? [];
    if (type !== 'tree')
      throw new BlockedError(
        `The plan documents belong in a folder "${name}", but the repository has a file, link or submodule of that name. Cancel, and run again with --pipeline quick.`,
      );
    const below = blobs
      .filter(([path]) => path.startsWith(`${name}/`))
      .map(([path, blob]): [string, string] => [path.slice(name.length + 1), blob]);
    entries.set(name, `040000 tree ${await graft(clone, id, below)}`);
  }
  return clone.run(['mktree', '-z'], { input: [...entries].map(([name, entry]) => `${entry}\t${name}\0`).join('') });
}
