import { EXCLUDE_BUILD_OUTPUT } from '../ecosystems/litter.js';
import { GitError, splitNul } from '../git/git.js';
import { quote } from '../system/command.js';
import type { WorkspaceContext } from './context.js';
import { literalPattern, prelude } from './git-layout.js';
import { commitScript, type InstalledHooks, USUAL_HOOKS, visitBranch } from './hooks.js';
import { assertSmallEnough, describeFilterFaults, RefusedFilesError, UNDO_FILTERED } from './refused-files.js';
import type { SandboxedResult, SandboxedRunOptions } from './sandboxed-command.js';

// All git in a workspace runs in the sandbox, since a model can write its `.git`. Only objects and text come out.

/** The part of a workspace that its git commands need. */
interface GitWorkspace {
  readonly build: WorkspaceContext;
  readonly name: string;
  readonly root: string;
  run(script: string, options: SandboxedRunOptions): Promise<SandboxedResult>;
  put(path: string, content: string): void;
  installHooks(): Promise<InstalledHooks | null>;
}

/** Where the disk ignores case, git takes a file that was renamed from `Menu.js` to `menu.js` for the one that it knows. */
const FORGET_OLD_CASE = `if [ "$(git config core.ignorecase)" = true ]; then
  git -c core.ignorecase=false ls-files -z --others --exclude-standard | while IFS= read -r -d '' path; do
    git ls-files -z -- ":(icase,literal)$path" | while IFS= read -r -d '' old; do
      [ "\${old##*/}" = "\${path##*/}" ] || git update-index --force-remove -- "$old"
    done
  done
fi`;

export class SandboxedGit {
  private readonly build: WorkspaceContext;

  constructor(private readonly workspace: GitWorkspace) {
    this.build = workspace.build;
  }

  /** Runs a script at the root. It first fixes what a model or a crash may have left of `.git`. */
  private attempt(script: string, network = false): Promise<SandboxedResult> {
    const options = { cwd: this.workspace.root, timeoutMs: this.build.settings.timeouts.checkMs, network, data: true };
    return this.workspace.run(prelude(this.build) + script, options);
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
    const { repository } = this.build;
    await this.run(`at ${commit}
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

  /** Where setup has installed hooks, if it has. */
  async hooksPath(): Promise<string> {
    const usual = `ls ${USUAL_HOOKS} 2> /dev/null | grep -v '\\.sample$' > /dev/null && echo ${USUAL_HOOKS}`;
    return (await this.run(`git config --local core.hooksPath || { ${usual}; } || true`)).toString().trim();
  }

  /** Copies the files, as they are now, to the clone, and returns their tree. It may throw a `RefusedFilesError` instead. */
  async snapshot(start: string): Promise<string> {
    const copies = this.build.settings.allow.copies.map((path) => quote(`:(literal)${path}`)).join(' ');
    // The index is made anew, so that nothing a model staged or hid there counts.
    const changed = await this.run(`at ${start}
      plain read-tree --reset ${start} || { rm -f .git/index; plain read-tree ${start}; }
      if git ls-files -v | grep '^[a-zS]' > /dev/null; then rm .git/index; plain read-tree ${start}; fi
      ${EXCLUDE_BUILD_OUTPUT}
      git -c core.bigFileThreshold=1m ls-files -z --modified --others --exclude-standard`);
    assertSmallEnough(this.build, this.workspace.root, splitNul(changed.toString()));
    const stage = `${FORGET_OLD_CASE}
      plain add --all
      # Git would renormalise the line ends of a file that nobody has touched.
      git diff-index --cached -z --diff-filter=M ${start} | while read -r -d '' was mode old _ && IFS= read -r -d '' path; do
        if [ "$was" = ":$mode" ] && [ -f "$path" ] && [ "$(git hash-object --no-filters -- "$path")" = "$old" ]; then
          git update-index --cacheinfo "$mode" "$old" "$path"
        fi
      done
      ${copies && `plain reset --quiet ${start} -- ${copies}`}`;
    return this.accept(start, await this.send('$(git write-tree)', start, stage));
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
    return this.build.clone.readTreeId(id);
  }

  /** Files that were written here have been through no filter. If they need one, not even a checkpoint may hold them. */
  private async accept(start: string, tree: string): Promise<string> {
    const faults = await describeFilterFaults(this.build, start, tree);
    if (faults) throw new RefusedFilesError(`${faults}\n${UNDO_FILTERED}`);
    this.noteFiles(start, tree);
    return tree;
  }

  /**
   * Commits a tree with the repository's hooks on. The workspace must hold its files. Returns what the hooks made of it, or
   * their refusal. Like `snapshot`, it may throw a `RefusedFilesError`.
   */
  async commitWithHooks(
    start: string,
    tree: string,
    message: string,
    branch?: string,
  ): Promise<{ tree: string; message: string } | { refusal: SandboxedResult }> {
    const hooks = await this.workspace.installHooks();
    if (!hooks) return { tree, message };
    this.workspace.put('.git/NIGHTYARD_MESSAGE', message);
    const committed = await this.attempt(
      `at ${start}; plain read-tree --reset ${tree}
       ${branch ? visitBranch(branch, start) : ''}
       ${commitScript(hooks)}
       git log -1 -z --format=%T%x00%B
       # A hook may have changed files without staging them, and the checks must see the exact tree.
       made=$(git rev-parse 'HEAD^{tree}'); at ${start}; plain read-tree -u --reset "$made"; plain clean -ffdq
       git diff-tree -r -z --name-only ${start} "$made"`,
      true,
    );
    if (committed.exitCode !== 0) return { refusal: committed };
    const [made = '', madeMessage = '', ...changed] = committed.data.toString().split('\0');
    if (made === tree) return { tree, message: madeMessage };
    assertSmallEnough(this.build, this.workspace.root, changed.filter(Boolean));
    return { tree: await this.accept(start, await this.send(quote(made), start)), message: madeMessage };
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
    const tree = await this.send('$(git write-tree)', onto);
    this.noteFiles(onto, tree);
    return { tree, conflicts };
  }
}
