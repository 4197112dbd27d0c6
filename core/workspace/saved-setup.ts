import { lstatSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { matchAny } from '../ecosystems/index.js';
import { isSetupInput } from '../ecosystems/paths.js';
import { hasAliases } from '../sandbox/index.js';
import { quote } from '../system/command.js';
import { readJson, removeTree, writeAtomically } from '../system/files.js';
import { hashConditions } from './base-results.js';
import { currentCaches } from './build-caches.js';
import type { WorkspaceContext } from './context.js';
import type { Workspace } from './workspace.js';

// Installing packages takes seconds even when all are downloaded. So what setup wrote on the base is saved, and unpacked in
// later workspaces instead, unless one differs from the base in a file that setup read. Access times show which those are.

type AnyWorkspace = Workspace<WorkspaceContext>;

interface SavedSetup {
  conditions: string;
  /** The folder of the workspace that setup ran in, which scripts and links name. */
  folder: string;
  /** The commit that it ran on, if it asked git about that. */
  commit: string | null;
  /** The files that it neither read nor wrote, from the root. */
  unread: string[];
}

const isInstall = matchAny(
  ({ commands }) => commands?.savableSetup,
  /^\W*((cd|export|source|mkdir)\s[^$`]*|true)?\W*$/,
);

/** Such a path needs no quoting or escaping, so it can be replaced wherever it appears. */
const PLAIN_PATH = /^[\w./-]{1,200}$/;

const folderOf = ({ root }: AnyWorkspace) => dirname(root);

const canSave = (workspace: AnyWorkspace, commands: string[]) =>
  hasAliases(workspace.build.settings.sandbox) &&
  workspace.build.settings.allow.ports.length === 0 &&
  PLAIN_PATH.test(folderOf(workspace)) &&
  commands.flatMap((command) => command.split(/&&|\|\|?|[;\n]/)).every(isInstall);

/** Returns what the script prints, or null if it fails. */
async function attempt(workspace: AnyWorkspace, script: string, readable: string[] = []): Promise<string | null> {
  const timeoutMs = workspace.build.settings.timeouts.checkMs;
  const options = { cwd: workspace.root, timeoutMs, network: false, data: true, readable };
  const { exitCode, data } = await workspace.run(`set -e -o pipefail\n${script}`, options);
  return exitCode === 0 ? data.toString() : null;
}

const GIT_SETTINGS = `git config --local --list | grep -v '^core.hookspath='`;
const GIT_HISTORY = '.git/refs/heads .git/objects/info/alternates';

/** A file system may keep no access times, or copy a file without reading it. Then every file counts as read. */
const PREPARE = `mkdir ~/.saved; ${GIT_SETTINGS} > ~/.saved/settings
  find ${GIT_HISTORY} -type f -exec touch -d @1 {} +
  echo text > .git/probe; touch -d @1 .git/probe; cp --reflink=auto .git/probe .git/probe-copy
  [ "$(stat -c %X .git/probe)" = 1 ] || echo reads-show
  rm .git/probe .git/probe-copy`;

function saveScript(workspace: AnyWorkspace, sinceMs: number): string {
  const { root, build } = workspace;
  const isNew = `-newerct @${(sinceMs / 1000).toFixed(3)}`;
  const copies = build.settings.allow.copies.map((path) => `--exclude=${quote(join(root, path))}`).join(' ');
  return `printf '%s\\0' "$(find ${GIT_HISTORY} -type f -newerat @2)"
    ${GIT_SETTINGS} | cmp -s - ~/.saved/settings
    git config --local core.hooksPath > ~/.saved/hooks-path || true
    find . -path ./.git -prune -o -type f ! ${isNew} -printf '%A@ %T@ %P\\0'
    find ${root} ~ /tmp -xdev \\( -path ~/.saved -o -path '${root}/.git/*' ! -path '${root}/.git/hooks*' \\) -prune \\
      -o ${isNew} \\( ! -type d -o -empty \\) -print0 > ~/.saved/names
    cd ~/.saved
    tar --create --file files.tar --absolute-names --format=posix --no-recursion --no-wildcards --anchored ${copies} --null -T names
    # Python corrects the paths in its compiled files as it loads them. In any other binary file they cannot be replaced.
    { xargs -0r grep -lsZF -d skip -D skip --exclude='*.pyc' ${folderOf(workspace)} < names || true; } |
      while IFS= read -r -d '' path; do
        [ ! -L "$path" ] || continue
        tr -d '\\0' < "$path" | cmp -s - "$path"
        printf '%s\\0' "$path"
      done > to-edit`;
}

/** Runs setup in a new workspace at the base, with `run`, and saves what it writes if it passes. */
export async function saveSetup(
  workspace: AnyWorkspace,
  commands: string[],
  run: () => Promise<boolean>,
): Promise<boolean> {
  const { build, caches, home } = workspace;
  const prepared = canSave(workspace, commands) ? await attempt(workspace, PREPARE) : null;
  const sinceMs = Date.now() + 1;
  if (!(await run())) return false;
  if (prepared === null) return true;
  const printed = await attempt(workspace, saveScript(workspace, sinceMs));
  const made = join(home, '.saved');
  if (printed !== null && lstatSync(made).isDirectory()) {
    const [history, ...files] = printed.split('\0');
    const unread = files.flatMap((line) => {
      const [, read = '', written = '', path = ''] = /^(\S+) (\S+) (.+)$/s.exec(line) ?? [];
      return path && Number(read) <= Number(written) ? path : [];
    });
    const saved: SavedSetup = {
      conditions: await hashConditions(build, [commands]),
      folder: folderOf(workspace),
      commit: history || !prepared ? build.repository.base : null,
      unread: history || !prepared ? [] : unread,
    };
    writeAtomically(join(made, 'about.json'), JSON.stringify(saved));
    renameSync(made, join(caches, 'installed'));
  }
  await removeTree(made);
  return true;
}

const readSaved = (caches: string) => readJson<SavedSetup>(join(caches, 'installed', 'about.json'));

/** Whether these caches hold a setup that was saved on another base, or with other settings. */
export async function holdsOtherSetup(build: WorkspaceContext, caches: string, commands: string[]): Promise<boolean> {
  const saved = readSaved(caches);
  return saved !== null && saved.conditions !== (await hashConditions(build, [commands]));
}

/** The base's files that these commands are known not to read, from the root. It is null if no setup was saved. */
export async function listUnreadBySetup(build: WorkspaceContext, commands: string[]): Promise<Set<string> | null> {
  const saved = readSaved(currentCaches(build));
  return saved?.conditions === (await hashConditions(build, [commands])) ? new Set(saved.unread) : null;
}

/** Unpacks the saved setup in a workspace that has had none, if running it on these files would write the same. */
export async function restoreSetup(
  workspace: AnyWorkspace,
  commands: string[],
  { start, tree }: { start: string; tree: string },
): Promise<boolean> {
  const { build } = workspace;
  const from = join(workspace.caches, 'installed');
  const saved = readSaved(workspace.caches);
  if (!saved || !canSave(workspace, commands) || (saved.commit ?? start) !== start) return false;
  if (saved.conditions !== (await hashConditions(build, [commands]))) return false;
  // A settings file such as .nvmrc or .gitattributes shapes the workspace before setup starts.
  const unread = new Set(saved.unread.filter((path) => !isSetupInput(path) && !basename(path).startsWith('.')));
  const changes = await build.clone.changes(build.repository.base, tree);
  if (!changes.every(({ path, status }) => status === 'modified' && unread.has(build.clone.toRoot(path)))) return false;

  const move = `s|${saved.folder.replaceAll('.', '\\.')}|${folderOf(workspace)}|g`;
  const script = `moved() { sed -z '${move}' ${quote(from)}/$1; }
    trap '[ $? = 0 ] || moved names | xargs -0r rm -df' EXIT
    tar --extract --file ${quote(from)}/files.tar --absolute-names --no-same-owner --transform '${move}'
    moved to-edit | xargs -0r sed -i '${move}'
    hooks=$(sed '${move}' ${quote(from)}/hooks-path)
    [ -z "$hooks" ] || git config core.hooksPath "$hooks"`;
  return (await attempt(workspace, script, [from])) !== null;
}
