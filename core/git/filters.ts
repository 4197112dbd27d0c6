import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../config/settings.js';
import { removeTree } from '../system/files.js';
import { Checkout } from './checkout.js';
import type { Clone } from './clone.js';
import { GitError, splitNul } from './git.js';
import { rootOf } from './target.js';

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

/** A filter with such a name must not be passed over, even in a checkout that has not set it up. */
const ALWAYS_NEEDED = /^lfs$|crypt|secret|sops|vault|strongbox|(^|-)age(-|$)/i;

/** The filters that these git settings set up. */
export const filtersSetUpBy = (config: Record<string, string>): string[] => [
  ...new Set(
    Object.entries(config).flatMap(([key, value]) => {
      const [, name, field] = /^filter\.(.+)\.(clean|smudge|process|required)$/.exec(key) ?? [];
      return name && value && !(field === 'required' && /^(false|no|off|0)$/i.test(value)) ? [name] : [];
    }),
  ),
];

/** Git passes over a filter that is not set up. `setUp` is undefined if that is not known, as for a URL. */
export const isNeeded = (filter: string, setUp: string[] | undefined): boolean =>
  (setUp?.includes(filter) ?? true) || ALWAYS_NEEDED.test(filter);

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

function parseFilters(checkAttrOutput: string): Filters {
  const found = [...checkAttrOutput.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
  return new Map(found.flatMap(([, path = '', filter = '']) => (NO_FILTER.includes(filter) ? [] : [[path, filter]])));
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
  const { base, location, remote, attributes, filters } = repository;
  const trees = [...new Set([rootOf(repository), base, start, tree])];
  const [diff, rules] = await Promise.all([
    clone.run(['diff-tree', '-r', '-z', '--name-status', '--no-renames', start, tree]),
    readFilterRules(clone, trees),
  ]);
  const changes = [...diff.matchAll(/([A-Z])\0([^\0]+\0)/g)].map(([, status, entry = '']) => ({ status, entry }));
  const input = changes.map(({ status, entry }) => (status === 'D' ? '' : entry)).join('');

  // Only the checkout knows the rules and filters that the user has not committed, or has added since the build began.
  const checkout = remote || !existsSync(location) ? undefined : new Checkout(location, clone.env);
  const ask = () => clone.tryRun(CHECK_ATTR, { cwd: location, env: clone.env, input });
  const inCheckout = input && checkout ? (await ask()).stdout : '';
  const hasRules = filtersNamedIn([rules, attributes?.local, attributes?.global].join('\n')).length > 0;
  if (!hasRules && parseFilters(inCheckout).size === 0) return { written: new Map(), reassigned: new Map() };

  const setUp = checkout ? [...(filters ?? []), ...filtersSetUpBy(await checkout.settings())] : filters;
  const parse = (output: string) => new Map([...parseFilters(output)].filter(([, name]) => isNeeded(name, setUp)));
  const faults: FilterFaults = { written: parse(inCheckout), reassigned: new Map() };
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
