import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Repository } from '../config/settings.js';
import { isVacant, isWithin, namesIn } from '../system/files.js';
import { inTurn } from '../system/in-turn.js';
import type { ListedRef } from './branches.js';
import { type Clone, pinnedRef } from './clone.js';
import { type GitOptions, type GitRunner, git, splitNul, tryGit } from './git.js';
import { contains } from './target.js';

const COMMIT_SETTINGS = '^(user\\.(name|email|signingkey)|(author|committer)\\.(name|email)|gpg\\..*)$';

/** An editor or another git may hold a ref's lock for a moment. */
const WAIT_FOR_LOCKS = { 'core.filesRefLockTimeout': '5000', 'core.packedRefsTimeout': '5000' };

const MOVED = 'it has moved';

/** The user's own repository. Once it has a commit, only `receiveBranch` and `fastForward` change it. */
export class Checkout {
  constructor(
    readonly path: string,
    private readonly env: Record<string, string>,
    private readonly signal?: AbortSignal,
    private readonly runner?: GitRunner,
  ) {}

  private options(extra: Partial<GitOptions> = {}): GitOptions {
    return { cwd: this.path, env: this.env, signal: this.signal, runner: this.runner, ...extra };
  }

  tryRun(args: string[]) {
    return tryGit(args, this.options());
  }

  /** Returns a command's output, or null if it fails, as a query for something absent does. */
  private async ask(args: string[], extra?: Partial<GitOptions>): Promise<string | null> {
    const { ok, stdout } = await tryGit(args, this.options(extra));
    return ok ? stdout.replace(/\n$/, '') : null;
  }

  /** The repository that this folder lies in, or git's reason for finding none. */
  async locate(): Promise<{ root: string; prefix: string } | { problem: string }> {
    const args = ['rev-parse', '--is-bare-repository', '--absolute-git-dir', '--show-prefix'];
    const { ok, stdout, stderr } = await tryGit(args, this.options());
    if (!ok) return { problem: stderr };
    const [bare, gitDir = '', prefix = ''] = stdout.split('\n');
    return { root: bare === 'true' ? gitDir : resolve(this.path, prefix.replace(/[^/]+/g, '..')), prefix };
  }

  resolveCommit(ref: string): Promise<string | null> {
    return this.ask(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
  }

  /** The local branch that a ref names, even one with no commit yet. */
  async resolveBranch(ref: string): Promise<string | null> {
    const full = await (ref === 'HEAD'
      ? this.ask(['symbolic-ref', '--quiet', 'HEAD'])
      : this.ask(['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', ref]));
    return full?.startsWith('refs/heads/') ? full.slice('refs/heads/'.length) : null;
  }

  private async hasCheckedOut(branch: string): Promise<boolean> {
    const isBare = (await this.ask(['rev-parse', '--is-bare-repository'])) === 'true';
    return !isBare && (await this.resolveBranch('HEAD')) === branch;
  }

  /** The folder in which a branch is checked out. Undefined if there is none, and null if it has been deleted. */
  async findWorktree(branch: string): Promise<string | null | undefined> {
    if (await this.hasCheckedOut(branch)) return this.path;
    const entries = ((await this.ask(['worktree', 'list', '--porcelain'])) ?? '').split('\n\n');
    const lines = entries
      .map((entry) => entry.split('\n'))
      .find((each) => each.includes(`branch refs/heads/${branch}`));
    const folder = lines?.[0]?.slice('worktree '.length);
    return folder === undefined || existsSync(folder) ? folder : null;
  }

  /** Whether it was cloned with `--filter`, and so downloads files only when they are needed. */
  async isPartial(): Promise<boolean> {
    return Boolean(await this.ask(['config', '--get-regexp', '^(remote\\..*\\.promisor|extensions\\.partialclone)$']));
  }

  /** The branch that `origin` calls its default, else the usual names, else the one that is checked out. */
  async defaultBranch(): Promise<string | null> {
    const head = await this.ask(['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
    for (const name of [head?.replace('origin/', ''), 'main', 'master'])
      if (name && (await this.resolveCommit(`refs/heads/${name}`))) return name;
    return this.resolveBranch('HEAD');
  }

  /** The URL of `origin`, or of the only remote: as it is written, and as git would push to it. */
  async origin(): Promise<{ written: string; resolved: string } | null> {
    const names = (await this.ask(['remote']))?.split('\n') ?? [];
    const name = (names.length === 1 && names[0]) || 'origin';
    const written = await this.ask(['config', '--get', `remote.${name}.url`]);
    const resolved = await this.ask(['remote', 'get-url', '--push', '--', name]);
    return written && resolved ? { written, resolved } : null;
  }

  /** Pushes a branch to its remote, never by force. Returns the reason if that is refused. */
  async push(branch: string): Promise<string | null> {
    const remote = (await this.ask(['config', '--get', `branch.${branch}.remote`])) ?? 'origin';
    const { ok, stderr } = await tryGit(
      ['push', '--no-follow-tags', '--', remote, `refs/heads/${branch}:refs/heads/${branch}`],
      this.options({ timeoutMs: 600_000 }),
    );
    return ok ? null : stderr;
  }

  async saveBundle(file: string): Promise<void> {
    await git(['bundle', 'create', '--quiet', file, '--all'], this.options());
  }

  async isDirty(): Promise<boolean> {
    return Boolean(await this.ask(['status', '--porcelain', '--ignore-submodules=dirty']));
  }

  async isTracked(path: string): Promise<boolean> {
    return Boolean(await this.ask(['ls-files', '--', `:(literal)${path}`]));
  }

  /** Ignored files, but not those inside an ignored folder. */
  async ignoredFiles(): Promise<string[]> {
    const output = await this.ask(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
    return splitNul(output ?? '').filter((path) => !path.endsWith('/'));
  }

  /** Identity and signing as git resolves them here, since `includeIf` makes them differ by path. Null with no identity. */
  async commitConfig(identityEnv: Record<string, string>): Promise<Record<string, string> | null> {
    // Our messages are in UTF-8, whatever encoding the user writes theirs in.
    const config: Record<string, string> = { 'i18n.commitEncoding': 'UTF-8' };
    const extra = { env: { ...this.env, ...identityEnv }, config: { 'user.useConfigOnly': 'true' } };
    const [settings, signs, author, committer] = await Promise.all([
      this.ask(['config', '-z', '--get-regexp', COMMIT_SETTINGS]),
      this.ask(['config', '--type=bool', '--get', 'commit.gpgsign']),
      this.ask(['var', 'GIT_AUTHOR_IDENT'], extra),
      this.ask(['var', 'GIT_COMMITTER_IDENT'], extra),
    ]);
    for (const entry of splitNul(settings ?? '')) {
      const [key = '', ...value] = entry.split('\n');
      config[key] = value.join('\n');
    }
    config['commit.gpgsign'] = signs ?? 'false';
    for (const [who, identity] of Object.entries({ author, committer })) {
      const [, name, email] = /^(.*) <(.*)>/.exec(identity ?? '') ?? [];
      if (!name || !email) return null;
      Object.assign(config, { [`${who}.name`]: name, [`${who}.email`]: email });
    }
    return config;
  }

  /** All of git's settings as they apply here. One that is given with no value reads as "true". */
  async settings(): Promise<Record<string, string>> {
    const entries = splitNul(await git(['config', '-z', '--list'], this.options())).map((entry) => entry.split('\n'));
    return Object.fromEntries(entries.map(([key, ...value]) => [key, value.length > 0 ? value.join('\n') : 'true']));
  }

  /** Where a file of `.git` is, which differs in a linked worktree. */
  async gitPath(name: string): Promise<string> {
    return resolve(this.path, (await git(['rev-parse', '--git-path', name], this.options())).replace(/\n$/, ''));
  }

  /** The local branches and the remote-tracking refs. */
  async listRefs(): Promise<ListedRef[]> {
    const format = '--format=%(refname) %(objectname) %(symref) %(upstream)';
    const lines = (await this.ask(['for-each-ref', format, 'refs/heads', 'refs/remotes']))?.split('\n') ?? [];
    return lines.filter(Boolean).map((line) => {
      const [name = '', commit = '', symref = '', upstream = ''] = line.split(' ');
      return { name, commit, symref, upstream };
    });
  }

  async hooks(): Promise<Repository['hooks']> {
    const configured = await this.ask(['config', '--type=path', '--get', 'core.hooksPath'], { seeHooks: true });
    const gitDir = resolve(this.path, (await this.ask(['rev-parse', '--git-common-dir'])) ?? '.git');
    const folder = configured ? resolve(this.path, configured) : join(gitDir, 'hooks');
    // `.git/hooks` may be a link to a folder of the project.
    const inTree = [folder, existsSync(folder) ? realpathSync(folder) : folder].find(
      (each) => isWithin(this.path, each) && !isWithin(gitDir, each),
    );
    if (inTree) return { folder: inTree, inTree: relative(this.path, inTree) };
    const hasHooks = namesIn(folder).some((name) => !name.endsWith('.sample'));
    return configured || hasHooks ? { folder, inTree: null } : null;
  }

  async init(): Promise<void> {
    const branch = (await this.ask(['config', '--get', 'init.defaultBranch'])) ?? 'main';
    await git(['init', '--quiet', `--initial-branch=${branch}`], this.options());
  }

  /** Makes a folder of files into a repository that depends on none of the user's git settings. */
  async initExample({ name, email }: { name: string; email: string }): Promise<void> {
    await this.init();
    const settings = {
      'user.name': name,
      'user.email': email,
      'commit.gpgsign': 'false',
      'core.hooksPath': '.git/hooks',
    };
    for (const [key, value] of Object.entries(settings)) await git(['config', key, value], this.options());
    await git(['add', '--all', '--force'], this.options());
    await git(['commit', '--quiet', '--message', 'Start the project'], this.options());
  }

  /** Makes the repository if there is none, and gives it its first commit. The index and the files stay as they are. */
  async startProject(clone: Clone, commit: string, branch: string): Promise<void> {
    mkdirSync(this.path, { recursive: true });
    if (isVacant(this.path)) await this.init();
    if ((await this.resolveCommit(`refs/heads/${branch}`)) === commit) return;
    await this.fetch(clone, pinnedRef(commit));
    await git(['update-ref', `refs/heads/${branch}`, commit, ''], this.options());
  }

  private fetch(clone: Clone, refspec: string, more: string[] = []) {
    const flags = [
      ...more,
      '--no-tags',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--no-prune',
      '--no-write-commit-graph',
    ];
    return tryGit(['fetch', ...flags, '--', clone.path, refspec], this.options({ config: WAIT_FOR_LOCKS }));
  }

  /** Moves a branch forward to a pinned commit. Git refuses if it is checked out or has moved. Returns its reason. */
  async receiveBranch(clone: Clone, commit: string, branch: string): Promise<string | null> {
    const { ok, stderr } = await this.fetch(clone, `${pinnedRef(commit)}:refs/heads/${branch}`);
    // Git only warns when it refuses a commit from a clone with less history.
    if (ok && !stderr.includes('shallow roots')) return null;
    const hasIt = await this.ask(['merge-base', '--is-ancestor', commit, `refs/heads/${branch}`]);
    return hasIt === null ? stderr : null;
  }

  /**
   * Like `receiveBranch`, but only if the branch is still at `from`, and the files follow if it is checked out here.
   * Local edits are never overwritten. From a branch that has just been reset, a plain fast-forward would undo the reset.
   */
  async fastForward(clone: Clone, commit: string, branch: string, from: string): Promise<string | null> {
    const ref = `refs/heads/${branch}`;
    await this.fetch(clone, pinnedRef(commit));
    return inTurn(`fast-forward ${this.path}`, async () => {
      if ((await this.resolveCommit(ref)) !== from) return MOVED;
      if (await this.hasCheckedOut(branch)) return this.fastForwardHead(commit, from);
      // Only `fetch` refuses a branch that a worktree has checked out or is rebasing, and only `update-ref` takes `from`.
      const trial = await this.fetch(clone, `${pinnedRef(commit)}:${ref}`, ['--dry-run']);
      const update = ['update-ref', '-m', 'nightyard: fast-forward', ref, commit, from];
      const { ok, stderr } = trial.ok ? await tryGit(update, this.options({ config: WAIT_FOR_LOCKS })) : trial;
      return ok ? null : stderr;
    });
  }

  private async fastForwardHead(commit: string, from: string): Promise<string | null> {
    const flags = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash', '--no-verify-signatures'];
    const { ok, stderr } = await this.tryRun(['merge', '--quiet', ...flags, commit]);
    // Git changes the files before the branch, and leaves them changed if someone else gets to the branch first.
    if (stderr.includes("update_ref failed for ref 'HEAD'"))
      await this.tryRun(['read-tree', '-m', '-u', commit, 'HEAD']);
    if (!ok) return stderr;
    // `merge` cannot be told where the branch must be, but it records where it was.
    if ((await this.resolveCommit('HEAD')) !== commit || (await contains(this, 'ORIG_HEAD', from))) return null;
    await git(['reset', '--quiet', '--keep', 'ORIG_HEAD'], this.options());
    return MOVED;
  }
}
