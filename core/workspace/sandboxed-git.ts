import { listAll, mergeAll } from '../ecosystems/index.js';
import { GitError, splitNul } from '../git/git.js';
import { quote } from '../system/command.js';
import type { WorkspaceContext } from './context.js';
import type { SandboxedResult, SandboxedRunOptions } from './sandboxed-command.js';

// All git in a workspace runs in the sandbox, since a model can write its `.git`. Only objects and text come out.

/** What tools leave behind in a project that does not ignore it. */
const LITTER = [...listAll(({ files }) => files?.litter), '*.nightyard-tmp'];

/** A script that excludes the litter which depends on a file. It runs at each snapshot, since a task may add that file. */
const EXCLUDE_LITTER = Object.entries(mergeAll(({ files }) => files?.litterWith))
  .map(
    ([file, pattern]) =>
      `[ ! -f ${quote(file)} ] || grep -qxF ${quote(pattern)} .git/info/exclude || echo ${quote(pattern)} >> .git/info/exclude`,
  )
  .join('\n');

const literalPattern = (path: string) => `/${path.replace(/[\\*?[\s!#]/g, '\\$&')}`;

/** The part of a workspace that its git commands need. */
interface GitWorkspace {
  readonly build: WorkspaceContext;
  readonly name: string;
  readonly root: string;
  run(script: string, options: SandboxedRunOptions): Promise<SandboxedResult>;
  put(path: string, content: string): void;
  installHooks(): Promise<string | null>;
}

export class SandboxedGit {
  private readonly build: WorkspaceContext;

  constructor(private readonly workspace: GitWorkspace) {
    this.build = workspace.build;
  }

  /** Runs a script at the root. It first fixes what a model or a crash may have left of `.git`. */
  private attempt(script: string, network = false): Promise<SandboxedResult> {
    const clone = quote(this.build.clone.path);
    const prelude = `set -e -o pipefail
      repair() {
        [ -f .git/HEAD ] || { rm -rf .git; git init --quiet --initial-branch=work --template=; }
        mkdir -p .git/objects/info .git/info
        echo ${clone}/objects > .git/objects/info/alternates
        [ ! -f ${clone}/shallow ] || cat ${clone}/shallow > .git/shallow
        rm -rf .git/*.lock .git/refs/heads/*.lock .git/MERGE_HEAD .git/CHERRY_PICK_HEAD .git/rebase-*
      }
      plain() { git -c core.hooksPath=/dev/null "$@"; }
      at() { plain symbolic-ref HEAD refs/heads/work; plain update-ref HEAD "$1"; }
      repair
      `;
    const { checkMs } = this.build.settings.timeouts;
    return this.workspace.run(prelude + script, { cwd: this.workspace.root, timeoutMs: checkMs, network, data: true });
  }

  private async run(script: string): Promise<Buffer> {
    const { exitCode, output, data } = await this.attempt(script);
    if (exitCode !== 0) throw new GitError(`git failed in the workspace ${this.workspace.name}: ${output}`);
    return data;
  }

  /** Whatever sets or reads all of the workspace's files reports them here, so that they can be checkpointed. */
  private noteFiles(start: string, files: string): void {
    this.build.placement.noteFiles(this.workspace.name, start, files);
  }

  /** Checks out a commit in an empty workspace. */
  async checkOut(commit: string): Promise<void> {
    const { settings, repository, clone } = this.build;
    const excluded = [...LITTER, ...settings.allow.copies.map(literalPattern)];
    const identity = ['name', 'email'].map(
      (field) => `git config user.${field} ${quote(repository.commitConfig[`author.${field}`] ?? '')}`,
    );
    // Tags come along, since some projects take their version from `git describe`.
    await this.run(`printf '%s\\n' ${excluded.map(quote).join(' ')} > .git/info/exclude
      ${identity.join('\n')}
      at ${commit}
      git --git-dir=${quote(clone.path)} for-each-ref --format='create %(refname) %(objectname)' refs/tags | plain update-ref --stdin
      plain read-tree -u --reset ${commit}
      ${repository.submodules.map(({ path, commit: pinned }) => `(mkdir -p ${quote(path)}; cd ${quote(path)}; repair; at ${pinned}; plain read-tree -u --reset ${pinned})`).join('\n')}`);
    this.noteFiles(commit, commit);
  }

  /** Keeps whatever is untracked now, such as the output of setup, out of every later commit. */
  async ignoreUntracked(): Promise<void> {
    const untracked = splitNul((await this.run('git ls-files -z --others --exclude-standard')).toString());
    if (untracked.length === 0) return;
    this.workspace.put('.git/info/ignored-now', `${untracked.map(literalPattern).join('\n')}\n`);
    await this.run('cat .git/info/ignored-now >> .git/info/exclude');
  }

  async hooksPath(): Promise<string> {
    return (await this.run('git config --local core.hooksPath || true')).toString().trim();
  }

  /** Copies the files, as they are now, to the clone. Returns their tree. */
  async snapshot(start: string): Promise<string> {
    const copies = this.build.settings.allow.copies.map((path) => quote(`:(literal)${path}`)).join(' ');
    // The index is made anew, so that nothing a model staged or hid there counts.
    const stage = `at ${start}
      plain read-tree --reset ${start} || { rm -f .git/index; plain read-tree ${start}; }
      if git ls-files -v | grep '^[a-zS]' > /dev/null; then rm .git/index; plain read-tree ${start}; fi
      ${EXCLUDE_LITTER}
      plain add --all
      # Git would renormalise the line ends of a file that nobody has touched.
      git diff-index --cached -z --diff-filter=M ${start} | while read -r -d '' was mode old _ && IFS= read -r -d '' path; do
        if [ "$was" = ":$mode" ] && [ -f "$path" ] && [ "$(git hash-object --no-filters -- "$path")" = "$old" ]; then
          git update-index --cacheinfo "$mode" "$old" "$path"
        fi
      done
      ${copies && `plain reset --quiet ${start} -- ${copies}`}`;
    return this.send('$(git write-tree)', start, stage);
  }

  /** Sends the clone a tree's objects that `start` lacks, after running `first`. */
  private async send(tree: string, start: string, first = ''): Promise<string> {
    const data = await this.run(`${first}
      tree=${tree}; echo "$tree"
      printf '%s\\n^%s^{tree}\\n' "$tree" ${start} | git pack-objects --quiet --revs --local --stdout`);
    const end = data.indexOf('\n');
    const id = data.subarray(0, end).toString();
    if (!/^[0-9a-f]{40}$/.test(id)) throw new GitError(`The workspace ${this.workspace.name} gave no tree.`);
    await this.build.clone.receive(data.subarray(end + 1));
    this.noteFiles(start, id);
    return this.build.clone.readTreeId(id);
  }

  /** Those of these paths, from the project's folder, that Git LFS is meant to keep. */
  async keptInLfs(paths: string[]): Promise<string[]> {
    const { clone } = this.build;
    this.workspace.put('.git/NIGHTYARD_PATHS', paths.map((path) => `${clone.toRoot(path)}\0`).join(''));
    const fields = (await this.run('git check-attr -z --stdin filter < .git/NIGHTYARD_PATHS')).toString().split('\0');
    return paths.filter((_, index) => fields[3 * index + 2] === 'lfs');
  }

  /** Commits a tree with the repository's hooks on. Returns what they made of it, or their refusal. */
  async commitWithHooks(
    start: string,
    tree: string,
    message: string,
  ): Promise<{ tree: string; message: string } | { refusal: SandboxedResult }> {
    const hooksPath = await this.workspace.installHooks();
    if (!hooksPath) return { tree, message };
    this.workspace.put('.git/NIGHTYARD_MESSAGE', message);
    const committed = await this.attempt(
      `at ${start}; plain read-tree --reset ${tree}
       git -c core.hooksPath=${quote(hooksPath)} -c commit.gpgsign=false commit --quiet --cleanup=whitespace --file=.git/NIGHTYARD_MESSAGE >&2
       git log -1 --format=%T%n%B
       # A hook may have changed files without staging them, and the checks must see the exact tree.
       made=$(git rev-parse 'HEAD^{tree}'); at ${start}; plain read-tree -u --reset "$made"; plain clean -ffdq`,
      true,
    );
    if (committed.exitCode !== 0) return { refusal: committed };
    const [made = '', ...lines] = committed.data.toString().split('\n');
    return { tree: made === tree ? tree : await this.send(quote(made), start), message: lines.join('\n') };
  }

  /** Replaces the content of these files, by their paths from the root. Links and submodules are left alone. */
  async overwrite(paths: string[], text: string): Promise<void> {
    this.workspace.put('.git/NIGHTYARD_PATHS', paths.map((path) => `${path}\0`).join(''));
    await this.run(`while IFS= read -r -d '' path; do
        [ -L "$path" ] || [ ! -f "$path" ] || printf %s ${quote(text)} > "$path"
      done < .git/NIGHTYARD_PATHS`);
  }

  /** Makes the files those of `tree`, staged as changes to `start`. Ignored files stay. */
  async restore(start: string, tree: string): Promise<void> {
    await this.run(`at ${start}; plain read-tree -u --reset ${tree}; plain clean -ffdq`);
    this.noteFiles(start, tree);
  }

  /** Applies a commit's change to `onto`, or merges all of its history. Conflicts are left marked in the files. */
  async combine(onto: string, commit: string, how: 'pick' | 'merge'): Promise<{ tree: string; conflicts: string[] }> {
    const apply = how === 'pick' ? 'cherry-pick --no-commit' : 'merge --no-commit --no-ff';
    const unmerged = await this.run(`at ${onto}; plain read-tree -u --reset ${onto}; plain clean -ffdq
      plain ${apply} ${commit} >&2 || [ -n "$(git ls-files --unmerged)" ]
      git diff -z --name-only --diff-filter=U | tee .git/NIGHTYARD_PATHS
      git update-index --add --remove -z --stdin < .git/NIGHTYARD_PATHS`);
    const conflicts = splitNul(unmerged.toString()).map(this.build.clone.fromRoot);
    return { tree: await this.send('$(git write-tree)', onto), conflicts };
  }
}
