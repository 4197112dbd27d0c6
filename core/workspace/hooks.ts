import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import { quote } from '../system/command.js';
import { orNull } from '../system/errors.js';
import { filesBelow } from '../system/files.js';
import type { WorkspaceContext } from './context.js';
import { literalPattern } from './git-layout.js';

/** Where the hooks are, as `core.hooksPath` would say. They are first copied there from `from`, if that is given. */
export interface InstalledHooks {
  path: string;
  from?: string;
  /** What has been copied into the working tree for them, and must not be committed. */
  copies?: string[];
}

export const USUAL_HOOKS = '.git/hooks';

/** A formatter may undo another's work once, but hooks that still change files after this many runs never stop. */
const MAX_RUNS = 4;

/**
 * Copies the user's hooks, which lie outside their working tree, to a folder that commands can only read. Hooks in
 * `.git/hooks` often find the project's scripts from their own place, so those run from the same place in a workspace.
 */
export async function copyHooks({ repository, clone }: WorkspaceContext, source: string, copy: string) {
  rmSync(copy, { recursive: true, force: true });
  mkdirSync(copy);
  for (const { path, content, mode } of filesBelow(source)) {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    writeFileSync(join(copy, path), content, { mode });
  }
  if (!source.endsWith(`/${USUAL_HOOKS}`)) return { path: copy };
  for (const name of readdirSync(copy)) {
    const hook = join(source, name);
    if (!orNull(() => lstatSync(hook).isSymbolicLink())) continue;
    const script = relative(resolve(source, '../..'), resolve(source, readlinkSync(hook)));
    if (script.startsWith('../')) continue;
    const beside = await clone.list(repository.base, clone.fromRoot(posix.dirname(script)));
    if (!beside.includes(basename(script))) continue;
    rmSync(join(copy, name), { recursive: true });
    symlinkSync(`../../${script}`, join(copy, name));
  }
  return { path: USUAL_HOOKS, from: copy };
}

/** What a commit needs of a folder of hooks. Husky generates `_`. Other untracked files there may be the user's secrets. */
const FOR_COMMITS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', '_'];

/** The paths, from the root, of what a workspace lacks of a folder of hooks in the user's working tree. */
export async function findUntrackedHooks({ repository, clone }: WorkspaceContext, folder: string): Promise<string[]> {
  const tracked = await clone.list(repository.base, clone.fromRoot(folder));
  const names = tracked.length === 0 ? [''] : FOR_COMMITS.filter((name) => !tracked.includes(name));
  return names.map((name) => join(folder, name)).filter((path) => existsSync(join(repository.location, path)));
}

/**
 * A script that commits what is staged, with the message in `.git/NIGHTYARD_MESSAGE`. Many hooks fix files and then fail.
 * Like a person, it then stages the fixes and commits again. If it gives up, it prints only the last refusal.
 */
export const commitScript = ({ path, from, copies = [] }: InstalledHooks): string => `
  ${copies.map((copy) => `printf '%s\\n' ${quote(literalPattern(copy))} >> .git/info/exclude`).join('\n')}
  ${from ? `rm -rf ${USUAL_HOOKS}; cp -RP ${quote(from)} ${USUAL_HOOKS}` : ''}
  for run in {1..${MAX_RUNS}}; do
    staged=$(git write-tree); status=0
    git -c core.hooksPath=${quote(path)} -c commit.gpgsign=false commit --quiet --allow-empty \\
      --file=.git/NIGHTYARD_MESSAGE > .git/NIGHTYARD_OUTPUT 2>&1 || status=$?
    [ $status != 0 ] || break
    plain add --update
    # New files are staged only if nothing else has changed, since a hook that fixes files may leave backups.
    [ "$(git write-tree)" != "$staged" ] || plain add --all
    if [ $run = ${MAX_RUNS} ] || [ "$(git write-tree)" = "$staged" ]; then cat .git/NIGHTYARD_OUTPUT >&2; exit $status; fi
  done`;

/** A script that puts HEAD on another branch, at `start`. The branch is moved back when the whole script ends. */
export const visitBranch = (branch: string, start: string): string => `
  visited=${quote(`refs/heads/${branch}`)}
  before=$(git rev-parse --quiet --verify "$visited" || echo ${start})
  trap 'at ${start}; plain update-ref "$visited" "$before"' EXIT
  plain symbolic-ref HEAD "$visited"; plain update-ref HEAD ${start}`;
