import type { BuildContext } from '../../core/context/build-context.js';
import { splitNul } from '../../core/git/git.js';

/** The message of the scratch commit that a merge's fix task begins at. */
export const CONFLICTED = 'A merge to be settled';

/** Files with the markers of a conflict that we left for the implementer. Ours are labelled with HEAD. */
export async function findConflictMarkers({ clone }: BuildContext, since: string, tree: string): Promise<string[]> {
  const flags = ['-r', '-z', '--name-only', '--no-textconv', '--diff-filter=d', '-G^<<<<<<< HEAD'];
  const suspects = splitNul(await clone.run(['diff-tree', ...flags, since, tree])).map(clone.fromRoot);
  const texts = await Promise.all(suspects.map((path) => clone.read(tree, path)));
  return suspects.filter((_, index) => /^<{7} HEAD[\s\S]*^>{7} [0-9a-f]{7}/m.test(texts[index] ?? ''));
}
