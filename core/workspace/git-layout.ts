import type { Repository } from '../config/settings.js';
import { listAll } from '../ecosystems/index.js';
import { quote } from '../system/command.js';
import type { WorkspaceContext } from './context.js';

// The scripts that give a workspace's `.git` the refs and settings that commands find in the user's checkout.

/** What tools leave behind in a project that does not ignore it. */
const LITTER = [...listAll(({ files }) => files?.litter), '.DS_Store', '*.nightyard-tmp'];

export const literalPattern = (path: string): string => `/${path.replace(/[\\*?[\s!#]/g, '\\$&')}`;

/** The branch that a workspace is on. It is not the base's, since hooks often refuse a commit on that. */
function workBranch({ branches }: Repository): string {
  const isTaken = Object.keys(branches?.commits ?? {}).some((name) => /^refs\/heads\/work(\/|$)/i.test(name));
  return isTaken ? 'nightyard-work' : 'work';
}

/**
 * What comes before each of our git scripts. It fixes what a model or a crash may have left of `.git`, and defines
 * `plain`, which is git without hooks, and `at`, which moves HEAD to a commit.
 */
export function prelude(build: WorkspaceContext): string {
  const clone = quote(build.clone.path);
  const branch = workBranch(build.repository);
  return `set -e -o pipefail
    repair() {
      [ -f .git/HEAD ] || { rm -rf .git; GIT_DEFAULT_REF_FORMAT=files git init --quiet --initial-branch=${branch} --template=; }
      mkdir -p .git/objects/info .git/info
      echo ${clone}/objects > .git/objects/info/alternates
      [ ! -f ${clone}/shallow ] || cat ${clone}/shallow > .git/shallow
      rm -rf .git/*.lock .git/refs/heads/*.lock .git/MERGE_HEAD .git/CHERRY_PICK_HEAD .git/rebase-*
    }
    plain() { git -c core.hooksPath=/dev/null "$@"; }
    at() { plain symbolic-ref HEAD refs/heads/${branch}; plain update-ref HEAD "$1"; }
    if [ -f .git/HEAD ]; then repair; else
      repair
      ${fillNewRepository(build)}
    fi
    `;
}

/** This runs for every new workspace, so it writes git's files directly, and starts git only once. */
function fillNewRepository({ settings, repository, clone }: WorkspaceContext): string {
  const { base, branches, attributes, excludes = '' } = repository;
  const atBase = Object.entries(branches?.commits ?? {}).flatMap(([name, id]) => (id === base ? `${id} ${name}` : []));
  const files = {
    'info/exclude': [excludes, ...LITTER, ...settings.allow.copies.map(literalPattern)],
    'info/attributes': attributes?.local ? [attributes.local] : [],
    'info/global-attributes': attributes?.global ? [attributes.global] : [],
    config: Object.entries(configOf(repository)).map(configLines),
    'packed-refs': atBase,
    'refs/remotes/origin/HEAD': branches?.main ? [`ref: refs/remotes/origin/${branches.main}`] : [],
  };
  const append = ([name, lines]: [string, string[]]) =>
    lines.length > 0 ? `printf '%s\\n' ${lines.map(quote).join(' ')} >> .git/${name}` : '';
  // The clone has the other branches. Tags come along, since some projects take their version from `git describe`.
  return `mkdir -p .git/hooks .git/refs/remotes/origin
    git --git-dir=${quote(clone.path)} for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes refs/tags > .git/packed-refs
    ${Object.entries(files).map(append).join('\n')}`;
}

function configOf(repository: Repository): Record<string, string> {
  const { commitConfig, gitSettings, branches, target, attributes } = repository;
  // Whether names differ by case depends on the workspace's own disk, which `git init` has looked at.
  const { 'core.ignorecase': _, ...config } = gitSettings ?? {};
  for (const field of ['name', 'email']) {
    const [author = '', committer] = [commitConfig[`author.${field}`], commitConfig[`committer.${field}`]];
    config[`user.${field}`] = author;
    if (committer && committer !== author) config[`committer.${field}`] = committer;
  }
  if (attributes?.global) config['core.attributesFile'] = '.git/info/global-attributes';
  const upstreams = { ...branches?.upstreams };
  const ofTarget = target && upstreams[target];
  if (ofTarget) upstreams[workBranch(repository)] = ofTarget;
  const remotes = new Set(branches ? ['origin'] : []);
  for (const [branch, upstream] of Object.entries(upstreams)) {
    const [remote = '', ...name] = upstream.split('/').slice(2);
    config[`branch.${branch}.remote`] = remote;
    config[`branch.${branch}.merge`] = `refs/heads/${name.join('/')}`;
    remotes.add(remote);
  }
  for (const remote of remotes) {
    config[`remote.${remote}.fetch`] = `+refs/heads/*:refs/remotes/${remote}/*`;
    // With the sandbox off, a hook or an agent that pushes would otherwise reach the user's real remote.
    config[`remote.${remote}.pushurl`] = '/dev/null';
  }
  return config;
}

/** One setting in the format of git's config file. Writing the file is much quicker than a `git config` for each. */
function configLines([key, value]: [string, string]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` ${quoted(rest.join('.'))}` : ''}]\n\t${name} = ${quoted(value)}`;
}
