import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Settings, UserEnvironment } from '../../core/config/settings.js';
import { toolchainPaths } from '../../core/ecosystems/toolchains.js';
import { EgressProxies } from '../../core/sandbox/egress-proxy.js';
import { sandboxCommand } from '../../core/sandbox/index.js';
import { type CommandResult, type RunOptions, runCommand } from '../../core/system/command.js';
import { readIfPresent, removeTree, writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import { isAlive } from '../../core/system/processes.js';
import type { Installation } from '../installation.js';
import { readStack } from './record.js';
import { sandboxHost } from './sandbox.js';

interface EmptySandbox extends RunOptions {
  env?: Record<string, string>;
  readable?: string[];
  /** Fills the folder in which the script runs, which is also its home. */
  prepare?(home: string): void;
}

/** Runs a script in a sandbox that has the user's toolchains, an empty folder, and no host to reach. */
export async function runInEmptySandbox(
  installation: Installation,
  { sandbox, user }: Pick<Settings, 'sandbox' | 'user'>,
  script: string,
  { env, readable = [], prepare, ...options }: EmptySandbox,
): Promise<CommandResult & { program: string }> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'nightyard-probe-')));
  const [home, temp] = [join(folder, 'work'), join(folder, 'temp')];
  const egressProxies = new EgressProxies();
  try {
    for (const each of [home, temp]) mkdirSync(each);
    prepare?.(home);
    const spec = {
      cwd: home,
      env: { ...user.toolchain, PATH: user.path, HOME: home, ...env },
      writable: [home],
      readable: [...toolchainPaths(user), ...readable],
      hidden: folder,
      covered: [],
      temp,
      egressProxy: await egressProxies.lend({ hosts: [], ports: [] }, folder),
    };
    const command = sandboxCommand(sandboxHost(installation), { mode: sandbox, userPath: user.path }, spec, script);
    return { ...(await runCommand(command, options)), program: command.program };
  } finally {
    await Promise.all([egressProxies.close(), removeTree(folder)]);
  }
}

/** Runs a command in the sandbox. Returns what went wrong and how to fix it on this system, or null if it works. */
export async function probeSandbox(installation: Installation, user: UserEnvironment): Promise<string | null> {
  const settings = { sandbox: 'auto', user } as const;
  const { exitCode, output, program } = await runInEmptySandbox(installation, settings, 'git --version', {
    timeoutMs: 30_000,
  });
  if (exitCode === 0) return null;
  const fix = sandboxFix(program, readIfPresent);
  return `The sandbox does not work here: ${output.trim()}\n${fix}\nAs a last resort, --sandbox none runs the model's commands with all your rights.`;
}

/**
 * Like `probeSandbox`, but a sandbox that has worked for this environment is not tried again until the stack is restarted.
 * Should it break meanwhile, the build's first workspace opens a card, before anything is spent.
 */
export async function probeSandboxOnce(installation: Installation, user: UserEnvironment): Promise<string | null> {
  const { supervisor } = readStack(installation).processes;
  if (!isAlive(supervisor)) return probeSandbox(installation, user);
  const file = join(installation.stackFolder, 'sandbox.works');
  const tried = hash(JSON.stringify([supervisor, sandboxHost(installation).locate('bwrap', user.path), user]));
  if (readIfPresent(file) === tried) return null;
  const problem = await probeSandbox(installation, user);
  if (!problem) writeAtomically(file, tried);
  return problem;
}

export function sandboxFix(program: string, read: (path: string) => string | null): string {
  const setting = (name: string) => read(`/proc/sys/${name}`)?.trim();
  if (process.platform === 'darwin')
    return 'Seatbelt cannot run inside another sandbox, so run Nightyard from a plain terminal. If git is missing, run: xcode-select --install';
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    const profile = `abi <abi/4.0>,\\nprofile nightyard-bwrap "${realpathSync(program)}" flags=(unconfined) {\\n  userns,\\n}\\n`;
    return [
      'AppArmor keeps bubblewrap from making user namespaces. Give it a profile:',
      `  printf '${profile}' | sudo tee /etc/apparmor.d/nightyard-bwrap`,
      '  sudo apparmor_parser -r /etc/apparmor.d/nightyard-bwrap',
    ].join('\n');
  }
  if (setting('kernel/unprivileged_userns_clone') === '0')
    return 'Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1';
  if (setting('user/max_user_namespaces') === '0')
    return 'Allow user namespaces: sudo sysctl user.max_user_namespaces=15000';
  if (read('/.dockerenv') !== null || read('/run/.containerenv') !== null) {
    return 'Start this container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.';
  }
  return 'bubblewrap needs a kernel that lets users make namespaces, and bash and git on the PATH. On Windows, use WSL 2.';
}
