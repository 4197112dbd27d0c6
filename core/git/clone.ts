import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import type { Repository } from '../config/settings.js';
import { BoundedMap } from '../system/collections.js';
import { BlockedError } from '../system/errors.js';
import { removeTree } from '../system/files.js';
import { GitError, type GitOptions, type GitRunner, git, splitNul, tryGit } from './git.js';
import type { ObjectStore } from './object-store.js';

export interface FileChange {
  /** From the project's folder. */
  path: string;
  status: 'added' | 'modified' | 'deleted';
  /** Added plus removed; null for a binary file. */
  lines: number | null;
  /** No line was removed or altered. */
  /** The part of `lines` that was removed. */
  removed: number;
  onlyGrew: boolean;
  /** It is a submodule's pointer, or a repository nested by mistake. */
  isRepository: boolean;
}

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const MAX_REMEMBERED_LENGTH = 20_000;
const lookedUp = new BoundedMap<string>(1000);

const SIGNING_TIMEOUT_MS = 20_000;
const PLAIN_DIFF = ['-r', '--no-renames', '--no-ext-diff', '--no-textconv'];

/** A build's bare clone. Only plumbing runs here, so nothing that a model wrote is ever executed. */
export class Clone {
  constructor(
    readonly path: string,
    private readonly repository: Pick<Repository, 'subdir' | 'commitConfig'>,
    readonly env: Record<string, string>,
    private readonly signal?: AbortSignal,
    private readonly runner?: GitRunner,
    /** Called before a commit is pinned. */
    private readonly share?: (commit: string) => Promise<void>,
  ) {}

  /**
   * Makes a clone that holds `ref` of `source`, in the same way for a path and a URL. Returns the commit. The clone borrows
   * what the store has, and adds the rest to it if that is the user's own history.
   */
  static async create(
    path: string,
    source: string,
    ref: string | null,
    env: Record<string, string>,
    sharing?: { store: ObjectStore; isOwn: boolean },
  ): Promise<string> {
    mkdirSync(dirname(path), { recursive: true });
    const draft = mkdtempSync(`${path}-`);
    const options = { cwd: draft, env: { ...env, GIT_DIR: draft } };
    try {
      await git(['init', '--quiet', '--bare'], options);
      // Git's sample hooks would be most of the clone's size.
      await removeTree(`${draft}/hooks`);
      sharing?.store.lendTo(draft);
      if (ref !== null) {
        const fetch = (...flags: string[]) =>
          tryGit(['fetch', '--quiet', ...flags, '--', source, `+${ref}:refs/nightyard/base`], options);
        // A partial clone lacks the files of older commits, so it can give only its newest.
        const whole = await fetch('--update-shallow');
        if (!whole.ok && !(await fetch('--depth=1')).ok) throw new GitError(whole.stderr);
      }
      const commit = ref === null ? '' : (await git(['rev-parse', 'refs/nightyard/base^{commit}'], options)).trim();
      if (sharing?.isOwn) sharing.store.takeFrom(draft, commit);
      if (!existsSync(path)) renameSync(draft, path);
      return commit;
    } finally {
      await removeTree(draft);
    }
  }

  /** The same clone, for commands that need more in their environment, such as a login. */
  within(change: (env: Record<string, string>) => Record<string, string>): Clone {
    return new Clone(this.path, this.repository, change(this.env), this.signal, this.runner, this.share);
  }

  private options(extra: Partial<GitOptions> = {}): GitOptions {
    // Named outright, since a user's `safe.bareRepository` may forbid finding it by the folder.
    return {
      cwd: this.path,
      env: { ...this.env, GIT_DIR: this.path },
      signal: this.signal,
      runner: this.runner,
      ...extra,
    };
  }

  async run(args: string[], extra?: Partial<GitOptions>): Promise<string> {
    return (await git(args, this.options(extra))).trimEnd();
  }

  async runForBytes(args: string[], extra?: Partial<GitOptions>): Promise<Buffer> {
    const { ok, bytes, stderr } = await this.tryRun(args, extra);
    if (!ok) throw new GitError(`git ${args[0]} failed: ${stderr}`);
    return bytes;
  }

  tryRun(args: string[], extra?: Partial<GitOptions>) {
    return tryGit(args, this.options(extra));
  }

  /** A path from the root, as seen from the project's folder; and back. */
  fromRoot = (path: string): string => posix.relative(`/${this.repository.subdir}`, `/${path}`);
  toRoot = (path: string): string => posix.join(this.repository.subdir, path);

  /** Runs a command whose output an object id fixes for good, so that it need not be run twice. */
  private async lookUp(args: string[]): Promise<string | null> {
    const key = [this.path, ...args].join('\0');
    const known = lookedUp.get(key);
    if (known !== undefined) return known;
    const { ok, stdout } = await this.tryRun(args);
    if (ok && stdout.length < MAX_REMEMBERED_LENGTH) lookedUp.set(key, stdout);
    return ok ? stdout : null;
  }

  async readTreeId(id: string): Promise<string> {
    const tree = await this.lookUp(['rev-parse', '--verify', `${id}^{tree}`]);
    if (tree === null) throw new GitError(`The clone has no commit or tree ${id}.`);
    return tree.trim();
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    return (await this.tryRun(['merge-base', '--is-ancestor', ancestor, commit])).ok;
  }

  /** A file's text, or null if the tree has no such file. The path is from the project's folder. */
  async read(treeish: string, path: string): Promise<string | null> {
    // A model may give any text for a path.
    if (path.length > 4096 || path.includes('\0')) return null;
    const isThere = (await this.list(treeish, posix.dirname(path))).includes(posix.basename(path));
    return isThere ? this.lookUp(['cat-file', 'blob', `${treeish}:${this.toRoot(path)}`]) : null;
  }

  /** The text goes by stdin, since it may be a secret. */
  async holdsText(commit: string, text: string): Promise<boolean> {
    return (await this.tryRun(['grep', '-l', '--no-textconv', '-F', '-f', '-', commit], { input: `${text}\n` })).ok;
  }

  /** The names in a folder of the project, or all paths below it. */
  async list(treeish: string, folder = '', recursive = false): Promise<string[]> {
    const tree = `${treeish}:${this.toRoot(folder).replace(/^\.\/?$/, '')}`;
    return splitNul((await this.lookUp(['ls-tree', '-z', '--name-only', ...(recursive ? ['-r'] : []), tree])) ?? '');
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    const fields = splitNul(await this.run(['diff-tree', '-z', '--raw', '--numstat', ...PLAIN_DIFF, from, to]));
    // For n files git prints n pairs of status and path, and then n counts.
    const count = fields.length / 3;
    return fields.slice(2 * count).map((numbers, index) => {
      const letter = fields[2 * index]?.at(-1);
      const [added, removed] = numbers.split('\t').map(Number);
      const lines = (added ?? 0) + (removed ?? 0);
      return {
        path: this.fromRoot(fields[2 * index + 1] ?? ''),
        status: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
        lines: Number.isNaN(lines) ? null : lines,
        removed: removed || 0,
        onlyGrew: removed === 0,
        isRepository: fields[2 * index]?.split(' ')[1] === '160000',
      };
    });
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    return (await this.changes(from, to)).map(({ path }) => path);
  }

  /** A patch that `git apply` takes, or with `forReading` one without binary data and the bulk of lock files. */
  async diff(from: string, to: string, forReading?: { omit: string[] }): Promise<Buffer> {
    const omitted = forReading?.omit.map((name) => `:(exclude,glob)**/${name}`) ?? [];
    const flags = [...PLAIN_DIFF, ...(forReading ? ['-M', '-U5'] : ['--binary'])];
    const config = { 'core.quotePath': 'false' };
    return this.runForBytes(['diff-tree', '-p', ...flags, from, to, '--', ...omitted], { config });
  }

  readMessage(commit: string): Promise<string> {
    return this.run(['cat-file', 'commit', commit]).then((text) => `${text.slice(text.indexOf('\n\n') + 2)}\n`);
  }

  /** Takes in objects, by default from a workspace. `--strict` refuses a malformed tree, or one that names `.git`. */
  async receive(pack: Buffer, { trusted = false } = {}): Promise<void> {
    const objects = pack.readUInt32BE(8);
    // Like git itself: few objects are stored loose, and many as a pack.
    const args = objects < 100 ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
    if (objects > 0) await this.run([...args, ...(trusted ? [] : ['--strict'])], { input: pack });
  }

  /** A pack of what a commit needs beyond these others. */
  async pack(commit: string, others: string[]): Promise<Buffer> {
    const input = `${[commit, ...others.flatMap((other) => [`^${other}`, `^${other}^{tree}`])].join('\n')}\n`;
    return this.runForBytes(['pack-objects', '--quiet', '--revs', '--stdout'], { input });
  }

  /** Commits under the repository's own identity. Only a commit that may be delivered is signed. */
  async commit(
    tree: string,
    parents: string[],
    message: string,
    { deliverable }: { deliverable: boolean },
  ): Promise<string> {
    const { commitConfig: config } = this.repository;
    const sign = deliverable && config['commit.gpgsign'] === 'true';
    const args = ['commit-tree', sign ? '-S' : '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
    const { ok, stdout, stderr } = await this.tryRun(args, { config, input: message, timeoutMs: SIGNING_TIMEOUT_MS });
    if (ok) return stdout.trim();
    if (!sign) throw new GitError(`git commit-tree failed: ${stderr}`);
    throw new BlockedError(
      `The repository signs its commits, and signing failed: ${stderr}\n` +
        'Unlock the key in its agent so that it signs without a prompt, or turn off commit.gpgsign there.',
    );
  }

  /** The branch of a remote repository that a ref names, if it names one. */
  async remoteBranch(url: string, ref: string, timeoutMs?: number): Promise<string | null> {
    const { stdout } = await this.tryRun(['ls-remote', '--symref', '--', url, ref], { timeoutMs });
    return /(?:^ref: |\t)refs\/heads\/(\S+)/m.exec(stdout)?.[1] ?? null;
  }

  /** Copies one commit, without its history, from another repository. False if that does not have it. */
  async fetchCommit(source: string, commit: string): Promise<boolean> {
    return (await this.tryRun(['fetch', '--no-tags', '--depth=1', '--', source, `${commit}:${pinnedRef(commit)}`])).ok;
  }

  /** Makes a commit reachable for good. Each has a ref of its own, so no two writers meet. */
  async pinCommit(commit: string): Promise<string> {
    await this.share?.(commit);
    await this.run(['update-ref', pinnedRef(commit), commit]);
    return commit;
  }

  async pinnedCommits(): Promise<Set<string>> {
    return new Set((await this.run(['for-each-ref', '--format=%(objectname)', pinnedRef('')])).split('\n'));
  }
}

export const pinnedRef = (commit: string): string => `refs/nightyard/kept/${commit}`;
