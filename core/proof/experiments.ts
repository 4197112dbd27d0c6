import { setTimeout as sleep } from 'node:timers/promises';
import { listAll, matchAny } from '../ecosystems/index.js';
import { isSource, isTest } from '../ecosystems/paths.js';
import { splitNul } from '../git/git.js';
import type { CommandRun } from '../ledger/evidence.js';
import { quote } from '../system/command.js';
import { runProjectCommand, runSetup } from '../workspace/commands.js';
import type { WorkspaceContext } from '../workspace/context.js';
import { listUnreadBySetup } from '../workspace/saved-setup.js';
import type { Workspace } from '../workspace/workspace.js';
import { type Edit, editTree } from './changed-files.js';

const onlyDownloads = matchAny(({ proof }) => proof?.onlyDownloads, /^\W*(cd\s[^$`]*)?\W*$/);

/**
 * Keeps linters from failing. A test script may call one first, and it would object to damaged source that no test loads.
 * A compiler among them must still write its output.
 */
const DISARM_LINTERS = listAll(({ proof }) => proof?.linters)
  .map(
    ({
      folder,
      names,
      compilers = [],
    }) => `find . -path './.git' -prune -o -type d -path '*/${folder.split('/')[0]}' -prune -print0 |
      while IFS= read -r -d '' parent; do
        for name in ${[...names, ...compilers].join(' ')}; do
          program="\${parent%/*}/${folder}/$name"
          [ -e "$program" ] && [ ! -e "$program-real" ] || continue
          mv "$program" "$program-real"
          echo '#!/bin/sh' > "$program"; chmod +x "$program"
          case ' ${compilers.join(' ')} ' in *" $name "*)
            echo 'case "$*" in *--noEmit*) ;; *) "$0-real" "$@" ;; esac; exit 0' >> "$program"
          esac
        done
      done`,
  )
  .join('\n');

/**
 * Whether a setup may read the source of a change, given the base's files that it left unread. One that reads only a
 * version number from the source is not concerned by a change to other files.
 */
export function mayReadChange(paths: string[], unread: Set<string>, changed: string[]): boolean {
  const readsAny = paths.some((path) => isSource(path) && !unread.has(path));
  return readsAny && changed.some((path) => !unread.has(path) && !isTest(path) && !/\.(md|rst)$/.test(path));
}

/** The setup fails whatever is damaged, so an experiment can show nothing. */
export class SetupFailsError extends Error {}

export interface Experiment {
  /** How the files differ from the tip's. */
  edits: Edit[];
  /** Leaves what earlier checks have compiled. That is safe only if a failure to compile counts as a result. */
  incremental?: boolean;
  /** Keeps linters from failing, as is done anyway if there are edits. */
  withoutLinters?: boolean;
}

/** A workspace in which checks run on the tip, and on damaged copies of it. Its caches are the build's, and never shared. */
export class Experiments {
  /** The ignored files and folders that were there before any check ran. It is unset until a setup has passed. */
  private installed: string[] | undefined;
  private isDisarmed = false;
  private isDamaged = false;
  private writtenAt = 0;
  private readsSource = false;

  constructor(
    readonly workspace: Workspace<WorkspaceContext>,
    private readonly tip: string,
    private readonly setup: string[],
  ) {}

  /** Gives the workspace the files of an experiment. Returns the setup command that fails on them, if one does. */
  async prepare({
    edits,
    incremental = false,
    withoutLinters = edits.length > 0,
  }: Experiment): Promise<CommandRun | undefined> {
    const { workspace, tip } = this;
    const tree = await editTree(workspace.build.clone, tip, edits);
    this.isDamaged = edits.length > 0;
    this.readsSource ||= await this.setupReadsSource(edits);
    if (!this.installed || this.readsSource || (this.isDisarmed && !withoutLinters)) {
      const first = await this.setUp(edits, tree);
      const failed = first && edits.length > 0 ? await this.confirmFailure(first, edits, tree) : first;
      if (failed) return failed;
    } else {
      // Python and some versions of make take a file for unchanged if it is written twice within a second.
      await sleep(Math.max(0, Math.ceil(this.writtenAt / 1000) * 1000 + 20 - Date.now()));
      await workspace.git.restore(tip, tree);
      this.writtenAt = Date.now();
      if (!incremental) await this.removeOutput();
    }
    if (withoutLinters && !this.isDisarmed) await this.script(DISARM_LINTERS);
    this.isDisarmed ||= withoutLinters;
    return undefined;
  }

  run(command: string, timeoutMs?: number): Promise<CommandRun> {
    return runProjectCommand(this.workspace, command, timeoutMs, this.isDamaged ? 'experiment' : 'check');
  }

  /** Makes the workspace anew with these files. Returns the setup command that fails, if one does. */
  private async setUp(edits: Edit[], tree: string): Promise<CommandRun | undefined> {
    const { workspace, tip } = this;
    const isExperiment = edits.length > 0;
    [this.installed, this.isDisarmed] = [undefined, false];
    await workspace.create(tip);
    if (isExperiment) await workspace.git.restore(tip, tree);
    this.writtenAt = Date.now();
    const failed = (await runSetup(workspace, this.setup, { start: tip, tree }, { isExperiment })).at(-1);
    if (failed && failed.outcome !== 'passed') return failed;
    this.installed = await this.listIgnored();
    return undefined;
  }

  /**
   * A setup that fails on damaged files counts as having noticed the damage, which a broken download must not. So unless it
   * names a damaged file, it must pass without the damage and then fail with it again.
   */
  private async confirmFailure(failed: CommandRun, edits: Edit[], tree: string): Promise<CommandRun | undefined> {
    if (edits.some(({ path }) => failed.output.includes(path))) return failed;
    const onTip = await this.setUp([], await this.workspace.build.clone.readTreeId(this.tip));
    const again = onTip ?? (await this.setUp(edits, tree));
    if (!again || (!onTip && this.readsSource)) return again;
    throw new SetupFailsError();
  }

  /** A setup that compiles or copies the source must run again for each experiment, or the tests would see its old output. */
  private async setupReadsSource(edits: Edit[]): Promise<boolean> {
    const { build } = this.workspace;
    const { clone, repository } = build;
    if (this.setup.flatMap((command) => command.split(/&&|[;\n]/)).every(onlyDownloads)) return false;
    const unread = await listUnreadBySetup(build, this.setup);
    if (!unread) return true;
    const changed = [...(await clone.changes(repository.base, this.tip)), ...edits].map(({ path }) =>
      clone.toRoot(path),
    );
    return mayReadChange(await clone.list(repository.base, clone.fromRoot(''), true), unread, changed);
  }

  private async script(text: string): Promise<string> {
    const { root, build } = this.workspace;
    const options = { cwd: root, network: false, data: true, timeoutMs: build.settings.timeouts.checkMs };
    return (await this.workspace.run(text, options)).data.toString();
  }

  private async listIgnored(): Promise<string[]> {
    return splitNul(await this.script('git ls-files -z --others --ignored --exclude-standard --directory'));
  }

  /** Removes what the checks have compiled, which could stand in for a file that is now broken or gone. */
  private async removeOutput(): Promise<void> {
    const installed = this.installed ?? [];
    const holds = (outer: string, inner: string) => inner === outer || (outer.endsWith('/') && inner.startsWith(outer));
    const isInstalled = (path: string) => installed.some((each) => holds(each, path) || holds(path, each));
    const made = (await this.listIgnored()).filter((path) => !isInstalled(path));
    if (made.length === 0) return;
    const list = '.git/NIGHTYARD_PATHS';
    this.workspace.put(list, made.map((path) => `${path}\0`).join(''));
    await this.script(`xargs -0 rm -rf -- < ${quote(list)}`);
  }
}
