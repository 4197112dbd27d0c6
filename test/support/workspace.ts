import { basename, dirname } from 'node:path';
import { test as base } from 'vitest';
import { flagLayer } from '../../client/settings/layers.js';
import { resolveCommandSettings } from '../../client/settings/resolve.js';
import { gitEnvironment, userEnvironment } from '../../client/settings/user.js';
import { locate, openRepository } from '../../client/start/repository.js';
import { FIXED_PLACEMENT } from '../../core/context/placement.js';
import { tryGit } from '../../core/git/git.js';
import { EgressProxies } from '../../core/sandbox/egress-proxy.js';
import { runCommand } from '../../core/system/command.js';
import { removeTree } from '../../core/system/files.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { Installation } from '../../worker/installation.js';
import { ensureProgram } from '../../worker/stack/install.js';
import { SANDBOX_PROGRAMS, sandboxHost } from '../../worker/stack/sandbox.js';
import { cleanEnvironment, scratchRoot } from './environment.js';
import { Repo } from './repo.js';

/** The same tag as in world.ts, which a test that needs no stack must not import. */
export const EXTRA = { tags: ['extra'] };

/** A made-up user's machine, on which workspaces are opened with real git and a real sandbox, but with no stack. */
class Machine {
  root = scratchRoot();
  env = cleanEnvironment(this.root);
  home = new Repo(this.env.HOME, this.env);
  egressProxies = new EgressProxies();
  /** What was said while repositories were opened. */
  said = [];
  /** The trees that a build which can move between hosts would store as checkpoints. */
  checkpoints = [];
  opened = 0;

  repo(files, name = 'repo') {
    return Repo.create(`${this.root}/${name}`, this.env, files);
  }

  /** Opens a repository as a build does, and makes a workspace at its base. */
  async open(repo, { base: ref, ...settingFlags } = {}) {
    const installation = new Installation(this.env);
    const onProgress = (line) => this.said.push(line);
    for (const program of SANDBOX_PROGRAMS) await ensureProgram(installation, program, onProgress);
    const user = userEnvironment(installation);
    const gitEnv = gitEnvironment(installation, user);
    const clonePath = `${installation.home.folder('builds')}/b${++this.opened}/clone.git`;
    const id = basename(dirname(clonePath));
    const place = await locate(repo.path ?? repo, gitEnv);
    const opened = await openRepository({ installation, onProgress }, { place, id, base: ref, clonePath, gitEnv });
    const flags = flagLayer(settingFlags);
    const { home } = installation;
    const build = {
      ...opened,
      ...(await resolveCommandSettings({ ...opened, installation, user, flags, onProgress })),
      id,
      mask: (text) => text,
      signal: new AbortController().signal,
      placement: { ...FIXED_PLACEMENT, noteFiles: (_name, _start, files) => this.checkpoints.push(files) },
      services: {
        home,
        egressProxies: this.egressProxies,
        sandbox: sandboxHost(installation),
        launcher: { tryGit, runCommand },
      },
    };
    const { base } = opened.repository;
    const workspace = await new Workspace(build, 'test').create(base);
    const run = (script) => workspace.run(script, { timeoutMs: 120_000 });
    return {
      ...{ workspace, base, run, clone: opened.clone },
      /** Runs a script on the base's files, as an agent would, and returns the tree that it leaves. */
      async submit(script) {
        await workspace.git.restore(base, base);
        const { exitCode, output } = await run(`set -e; ${script}`);
        if (exitCode !== 0) throw new Error(`The script failed: ${output}`);
        return workspace.git.snapshot(base);
      },
    };
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  async machine({}, use) {
    const machine = new Machine();
    await use(machine);
    await machine.egressProxies.close();
    await removeTree(machine.root);
  },
});
