import { join, resolve } from 'node:path';
import type { Repository } from '../../core/config/settings.js';
import { chooseBranches, fetchBranches, listRemoteRefs } from '../../core/git/branches.js';
import type { Checkout } from '../../core/git/checkout.js';
import type { Clone } from '../../core/git/clone.js';
import { filtersNamedIn, filtersSetUpBy, isNeeded, readFilterRules } from '../../core/git/filters.js';
import { orNull } from '../../core/system/errors.js';
import { readIfPresent } from '../../core/system/files.js';

/** The settings that shape a commit, or that hooks commonly read. None of them holds a credential. */
const COPIED =
  /^(core\.(whitespace|commentchar|commentstring|ignorecase)|commit\.cleanup|format\.signoff|gerrit\.createchangeid|trailer\.(separators|(.+\.)?(key|where|ifexists|ifmissing)))$/;
/** A hook's own setting may be a token, so only switches and small numbers are copied. */
const isHookSwitch = (key: string, value: string) =>
  /^hooks?\./.test(key) && /^(true|false|yes|no|on|off|\d{1,4})$/i.test(value);

type GitSetup = Pick<Repository, 'lfs' | 'filters' | 'excludes' | 'attributes' | 'gitSettings' | 'branches'>;

/** Reads how the user's git treats this repository, so that a workspace can do the same. `named` is the base as given. */
export async function readGitSetup(
  checkout: Checkout,
  clone: Clone,
  repository: Pick<Repository, 'location' | 'remote' | 'base' | 'target'>,
  named: string,
  onProgress: (line: string) => void,
): Promise<GitSetup> {
  const { location, remote, base, target } = repository;
  const [config, info, listed, inTree] = await Promise.all([
    checkout.settings(),
    checkout.gitPath('info'),
    remote ? listRemoteRefs(clone, location, target) : checkout.listRefs(),
    readFilterRules(clone, [base]),
  ]);
  const branches = chooseBranches(listed, { base, target, named });
  await fetchBranches(clone, { location, base, branches });

  const { HOME = '', XDG_CONFIG_HOME } = clone.env;
  const read = (file: string) => orNull(() => readIfPresent(resolve(checkout.path, file))) ?? '';
  const readGlobal = (setting: string, name: string) =>
    read(config[setting]?.replace(/^~(?=\/)/, HOME) ?? join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git', name));
  const attributes = { local: read(join(info, 'attributes')), global: readGlobal('core.attributesfile', 'attributes') };

  const filters = remote ? undefined : filtersSetUpBy(config);
  const inRules = filtersNamedIn([inTree, attributes.local, attributes.global].join('\n'));
  for (const name of inRules.filter((each) => each !== 'lfs' && isNeeded(each, filters)))
    onProgress(`Nightyard does not run the git filter "${name}", so it cannot add or change a file that uses it.`);

  const copied = Object.entries(config).filter(([key, value]) => COPIED.test(key) || isHookSwitch(key, value));
  const url = withoutLogin(config['remote.origin.url'] ?? location);
  return {
    lfs: filtersNamedIn(inTree).includes('lfs'),
    filters,
    excludes: `${readGlobal('core.excludesfile', 'ignore')}\n${read(join(info, 'exclude'))}`,
    attributes,
    gitSettings: { ...Object.fromEntries(copied), 'remote.origin.url': url },
    branches,
  };
}

/** The user name of `git@host:path` or `ssh://git@host` is no secret, but any other may be a token. */
const withoutLogin = (url: string) => url.replace(/(:\/\/)(?!git@)[^/]*@/, '$1').replace(/(:\/\/.*?)\?.*$/, '$1');
