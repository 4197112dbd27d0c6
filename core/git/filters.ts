import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../config/settings.js';
import { removeTree } from '../system/files.js';
import type { Clone } from './clone.js';
import { GitError, splitNul } from './git.js';

// A git filter changes a file on its way into a commit, as git-crypt does to encrypt it. Its program and its key are the
// user's, so it can run neither in the sandbox nor on what a model wrote. Files that it applies to cannot be changed.

/** The filter of each file that has one, by the file's path. */
type Filters = Map<string, string>;

export interface FilterFaults {
  /** The files that were added or changed. */
  written: Filters;
  /** The files that stay as they were, but gain or lose their filter. */
  reassigned: Filters;
}

const CHECK_ATTR = ['check-attr', '-z', '--stdin', 'filter'];
const NO_FILTER = ['', 'unspecified', 'unset', 'set'];

/** The filters that these lines of an attributes file name. */
export const filtersNamedIn = (attributes: string): string[] => [
  ...new Set(
    attributes
      .split('\n')
      .filter((line) => !line.trimStart().startsWith('#'))
      .flatMap((line) => [...line.matchAll(/\sfilter=(\S+)/g)].map(([, name = '']) => name)),
  ),
];

/** The lines that name a filter, from all `.gitattributes` files of these trees. */
export async function readFilterRules(clone: Clone, trees: string[]): Promise<string> {
  const flags = ['-h', '--text', '--no-textconv', '--no-color', '--no-line-number', '--no-column', '-F'];
  const { ok, stdout, stderr } = await clone.tryRun([
    'grep',
    ...flags,
    'filter=',
    ...trees,
    '--',
    ':(glob)**/.gitattributes',
  ]);
  // Git also fails if nothing matches, but then it is silent.
  if (!ok && /^(fatal|error):/m.test(stderr)) throw new GitError(`git grep failed: ${stderr}`);
  return stdout;
}

/**
 * Finds the files, by their paths from the root, for which a commit of `tree` on `start` would bypass a filter. A rule
 * counts if the base, `start`, `tree` or the user's checkout has it, so removing it does not help.
 */
export async function findFilterFaults(
  clone: Clone,
  repository: Repository,
  { start, tree }: { start: string; tree: string },
): Promise<FilterFaults> {
  const { root, base, location, remote, attributes, unusedFilters = [] } = repository;
  const parse = (output: string): Filters => {
    const found = [...output.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
    const counts = (filter: string) => !NO_FILTER.includes(filter) && !unusedFilters.includes(filter);
    return new Map(found.flatMap(([, path = '', filter = '']) => (counts(filter) ? [[path, filter]] : [])));
  };
  const trees = [...new Set([root ?? base, base, start, tree])];
  const [diff, rules] = await Promise.all([
    clone.run(['diff-tree', '-r', '-z', '--name-status', '--no-renames', start, tree]),
    readFilterRules(clone, trees),
  ]);
  const changes = [...diff.matchAll(/([A-Z])\0([^\0]+\0)/g)].map(([, status, entry = '']) => ({ status, entry }));
  const input = changes.map(({ status, entry }) => (status === 'D' ? '' : entry)).join('');

  const faults: FilterFaults = { written: new Map(), reassigned: new Map() };
  // Only the checkout knows the rules that the user has not committed, or has added since the build began.
  if (input && !remote && existsSync(location))
    faults.written = parse((await clone.tryRun(CHECK_ATTR, { cwd: location, env: clone.env, input })).stdout);
  if (filtersNamedIn([rules, attributes?.local, attributes?.global].join('\n')).length === 0) return faults;

  await withUserAttributes(clone, repository, async (checkAttr) => {
    for (const treeish of input ? trees : [])
      for (const [path, filter] of parse(await checkAttr(treeish, input))) faults.written.set(path, filter);
    if (!changes.some(({ entry }) => /(^|\/)\.gitattributes\0/.test(entry))) return;
    const all = await clone.run(['ls-tree', '-r', '-z', '--name-only', tree]);
    const [before, after] = [parse(await checkAttr(start, all)), parse(await checkAttr(tree, all))];
    for (const path of splitNul(all)) {
      const [was, is] = [before.get(path), after.get(path)];
      if (was !== is && !faults.written.has(path)) faults.reassigned.set(path, is ?? was ?? '');
    }
  });
  return faults;
}

/**
 * Lets `work` ask for the filters of paths, as the user's git would answer with a tree checked out. A workspace's git
 * cannot be asked, since an agent can write its settings and its attributes.
 */
async function withUserAttributes(
  clone: Clone,
  { attributes, gitSettings }: Repository,
  work: (checkAttr: (treeish: string, paths: string) => Promise<string>) => Promise<void>,
): Promise<void> {
  const folder = mkdtempSync(`${clone.path}-attributes-`);
  try {
    for (const name of ['refs', 'info', 'objects/info']) mkdirSync(join(folder, name), { recursive: true });
    const files = {
      HEAD: 'ref: refs/heads/none\n',
      'objects/info/alternates': `${join(clone.path, 'objects')}\n`,
      'info/attributes': attributes?.local ?? '',
      'global-attributes': attributes?.global ?? '',
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    const config = {
      'core.bare': 'true',
      'core.attributesFile': join(folder, 'global-attributes'),
      'core.ignoreCase': gitSettings?.['core.ignorecase'] ?? 'false',
    };
    const options = { cwd: folder, env: { ...clone.env, GIT_DIR: folder }, config };
    await work(async (treeish, input) => {
      if (!input) return '';
      await clone.run(['read-tree', treeish], options);
      return clone.run([...CHECK_ATTR, '--cached'], { ...options, input });
    });
  } finally {
    await removeTree(folder);
  }
}
