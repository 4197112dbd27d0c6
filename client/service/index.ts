import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { forgetSecrets, SERVICE, writeSecrets } from '../../core/config/secrets.js';
import { quoteIfNeeded, runCommand } from '../../core/system/command.js';
import { writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import { type Installation, pick, realPath } from '../../worker/installation.js';
import { dashboardEnv } from '../../worker/stack/dashboard.js';
import { logFile, servicesOf } from '../../worker/stack/record.js';
import { InputError } from '../errors.js';
import { launchdAgent, systemdUnit, type Words } from './files.js';

const LOGIN_SCRIPT = new URL('../../worker/stack/login.js', import.meta.url);

export interface InstalledService {
  /** Null if this machine has neither, and so nothing was installed. */
  manager: 'systemd' | 'launchd' | null;
  /** The unit or the agent. */
  file: string | null;
  /** The shell command that starts the stack. */
  command: string;
  /** Under systemd, whether the user's services start at boot and outlast a logout. */
  lingers?: boolean;
}

/** Starts the stack at login. Installing and uninstalling leave the stack as it is now. */
export class LoginService {
  private readonly name: string;
  private readonly file: string;
  private readonly isMac: boolean;

  constructor(
    private readonly installation: Installation,
    platform = process.platform,
  ) {
    const { home, userHome, env } = installation;
    const isUsualHome = home.root === realPath(join(userHome, '.nightyard'));
    this.name = isUsualHome ? 'nightyard' : `nightyard-${hash(home.root).slice(0, 8)}`;
    this.isMac = platform === 'darwin';
    this.file = this.isMac
      ? join(userHome, 'Library/LaunchAgents', `${this.name}.plist`)
      : join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'systemd/user', `${this.name}.service`);
  }

  private async run(...[program, ...args]: Words): Promise<{ ok: boolean; output: string }> {
    const command = { program, args, cwd: '/', env: pick(this.installation.env, /./) };
    const { exitCode, output } = await runCommand(command, { timeoutMs: 60_000 });
    return { ok: exitCode === 0, output: output.trim() };
  }

  private async mustRun(...words: Words): Promise<void> {
    const { ok, output } = await this.run(...words);
    if (!ok) throw new Error(`\`${words.join(' ')}\` failed. Fix that, and run this command again.\n${output}`);
  }

  /** A container, or WSL, may have `systemctl` and no systemd for it to reach. */
  private async hasSystemd(): Promise<boolean> {
    return !this.isMac && (await this.run('systemctl', '--user', 'show-environment')).ok;
  }

  async install(): Promise<InstalledService> {
    const { installation, name, file } = this;
    const { home } = installation;
    if (servicesOf(installation).length === 0)
      throw new InputError('There is nothing to run: the servers are your own, and NIGHTYARD_LOCAL_WORKER is off.');
    // The URL of a database or a proxy may hold a password, so the environment is kept out of the service's file.
    writeSecrets(home, SERVICE, { keys: {}, masked: [], variables: dashboardEnv(installation) });
    const words: Words = [process.execPath, fileURLToPath(LOGIN_SCRIPT), home.root];
    const command = words.map(quoteIfNeeded).join(' ');
    if (!this.isMac && !(await this.hasSystemd())) return { manager: null, file: null, command };

    mkdirSync(dirname(file), { recursive: true });
    const text = this.isMac ? launchdAgent(name, words, logFile(installation, 'service')) : systemdUnit(words);
    writeAtomically(file, text, 0o644, true);
    const user = `${process.getuid?.()}`;
    if (this.isMac) {
      await this.mustRun('launchctl', 'enable', `gui/${user}/${name}`);
      return { manager: 'launchd', file, command };
    }
    await this.mustRun('systemctl', '--user', 'enable', `${name}.service`);
    const linger = await this.run('loginctl', 'show-user', user, '--property=Linger');
    return { manager: 'systemd', file, command, lingers: linger.output === 'Linger=yes' };
  }

  /** Returns the file that it removed, or null if there was none. */
  async uninstall(): Promise<{ removed: string | null }> {
    const wasThere = existsSync(this.file);
    if (wasThere && (await this.hasSystemd()))
      await this.mustRun('systemctl', '--user', 'disable', `${this.name}.service`);
    rmSync(this.file, { force: true });
    forgetSecrets(this.installation.home, SERVICE);
    return { removed: wasThere ? this.file : null };
  }
}
