import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { quote, runCommand } from '../../core/system/command.js';
import { BlockedError, messageOf } from '../../core/system/errors.js';
import { removeTree, writeAtomically } from '../../core/system/files.js';
import { findIn, foldersOf } from '../../core/system/find-program.js';
import { lastLines } from '../../core/system/text.js';
import { type Installation, pick } from '../installation.js';
import { findProgram, foldersIn, OLDEST_AGENT_NODE, PROGRAMS, type Program, prefixOf, receiptOf } from './programs.js';

const INSTALL_TIMEOUT_MS = 30 * 60_000;

interface Job {
  program: Program;
  prefix: string;
  /** Runs a program in the prefix's parent, and returns its output. */
  run(program: string, args: string[], options?: { cwd?: string; env?: Record<string, string> }): Promise<string>;
}

interface Installer {
  name: string;
  /** Returns the folder that holds the program. */
  install(job: Job): Promise<string>;
}

const conda = (path: string, name: string): Installer => ({
  name: `${name}, from conda-forge`,
  async install({ program, prefix, run }) {
    const onlyCondaForge = ['--override-channels', '--channel', 'conda-forge'];
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...onlyCondaForge, PROGRAMS[program].conda];
    await run(path, args, { env: name === 'micromamba' ? { MAMBA_ROOT_PREFIX: join(prefix, '../../mamba') } : {} });
    return join(prefix, 'bin');
  },
});

const pixi = (path: string): Installer => ({
  name: 'pixi, from conda-forge',
  async install({ program, prefix, run }) {
    const name = PROGRAMS[program].conda;
    await run(path, ['global', 'install', '--channel', 'conda-forge', name], { env: { PIXI_HOME: prefix } });
    return join(prefix, 'envs', name.replace(/=.*/, ''), 'bin');
  },
});

const brew = (path: string): Installer => ({
  name: 'Homebrew',
  async install({ program, run }) {
    await run(path, ['install', PROGRAMS[program].brew]);
    return join(lastLines(await run(path, ['--prefix', PROGRAMS[program].brew]), 1), 'bin');
  },
});

/** Unpacks Debian packages in the cache, which needs no root and changes nothing on the system. */
const apt = (path: string, name: string): Installer => ({
  name: 'apt',
  async install({ program, prefix, run }) {
    const [debs, root, bin] = ['debs', 'root', 'bin'].map((part) => join(prefix, part)) as [string, string, string];
    for (const folder of [join(debs, 'lists/partial'), root, bin]) mkdirSync(folder, { recursive: true });
    const options = [
      `Dir::State::Lists=${debs}/lists`,
      `Dir::Cache=${debs}`,
      'Debug::NoLocking=1',
      'APT::Sandbox::User=root',
    ].flatMap((option) => ['-o', option]);
    const aptGet = (...args: string[]) => run(path, [...options, ...args], { cwd: debs });
    await aptGet('update');
    const planned = await aptGet('--simulate', '--no-install-recommends', '--reinstall', 'install', name);
    await aptGet('download', ...[...planned.matchAll(/^Inst (\S+)/gm)].map((match) => match[1] ?? ''));
    for (const deb of readdirSync(debs).filter((file) => file.endsWith('.deb')))
      await run('dpkg-deb', ['--extract', join(debs, deb), root]);
    await removeTree(debs);

    const libraries = ['usr/lib', 'lib'].flatMap((parent) => foldersIn(join(root, parent), /-linux-/));
    const folders = [join(root, 'usr'), ...foldersIn(join(root, 'usr/lib/postgresql'))].map((each) =>
      join(each, 'bin'),
    );
    for (const each of program === 'postgres' ? ['postgres', 'initdb'] : [program]) {
      const real = findIn(folders, each);
      if (!real) throw new Error(`the package holds no ${each}`);
      const setPath = libraries.length > 0 ? `LD_LIBRARY_PATH=${quote(libraries.join(':'))} ` : '';
      writeFileSync(join(bin, each), `#!/bin/sh\n${setPath}exec ${quote(real)} "$@"\n`, { mode: 0o755 });
    }
    return bin;
  },
});

/** The SDK downloads Temporal only in order to start it, so a server is started and stopped. */
const temporalSdk: Installer = {
  name: "the Temporal SDK's own download",
  async install({ prefix }) {
    mkdirSync(prefix, { recursive: true });
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = await TestWorkflowEnvironment.createLocal({
      server: { executable: { type: 'cached-download', downloadDir: prefix } },
    });
    await server.teardown();
    symlinkSync(readdirSync(prefix).find((name) => name.startsWith('temporal')) ?? '', join(prefix, 'temporal'));
    return prefix;
  },
};

/** The ways in which this machine could install a program, best first. */
export function installersFor({ env }: Installation, program: Program): Installer[] {
  const using = (name: string, make: (path: string) => Installer) => {
    const path = findIn(foldersOf(env.PATH), name);
    return path ? [make(path)] : [];
  };
  const debian = PROGRAMS[program].apt;
  return [
    ...['micromamba', 'mamba', 'conda'].flatMap((name) => using(name, (path) => conda(path, name))),
    ...using('pixi', pixi),
    ...using('brew', brew),
    ...(debian ? using('apt-get', (path) => apt(path, debian)) : []),
    ...(program === 'temporal' ? [temporalSdk] : []),
  ];
}

const described = (program: Program) => (program === 'node' ? `Node ${OLDEST_AGENT_NODE} or later` : program);

export function installAdvice(program: Program): string {
  const { conda: name, brew: formula, apt: debian } = PROGRAMS[program];
  const ways = [debian && `apt install ${debian}`, `brew install ${formula}`, `conda install -c conda-forge ${name}`];
  return `Put ${described(program)} on the PATH, with one of: ${ways.filter(Boolean).join('; ')}.`;
}

/** Finds a program, or else installs it in the cache folder. */
export async function ensureProgram(
  installation: Installation,
  program: Program,
  onProgress: (line: string) => void,
): Promise<string> {
  const found = findProgram(installation, program);
  if (found) return found;
  const prefix = prefixOf(installation, program);
  return whileLocked(prefix, async () => {
    const failures: string[] = [];
    for (const { name, install } of installersFor(installation, program)) {
      if (findProgram(installation, program)) break;
      onProgress(`Installing ${PROGRAMS[program].conda} with ${name}, in ${prefix} …`);
      try {
        await removeTree(prefix);
        const folder = await install({ program, prefix, run: runner(installation, dirname(prefix)) });
        writeAtomically(receiptOf(installation, program), folder);
      } catch (error) {
        failures.push(`${name}: ${messageOf(error)}`);
      }
    }
    const installed = findProgram(installation, program);
    if (installed) return installed;
    const lines = [
      `${described(program)} is missing, and could not be installed.`,
      ...failures,
      installAdvice(program),
    ];
    throw new BlockedError(lines.join('\n'));
  });
}

/** Only one process at a time installs into a folder. The lock of one that was killed soon lapses. */
export async function whileLocked<T>(folder: string, install: () => Promise<T>): Promise<T> {
  mkdirSync(dirname(folder), { recursive: true });
  const retries = { forever: true, minTimeout: 200, maxTimeout: 1000 };
  const release = await lock(folder, { realpath: false, retries, stale: 20_000, onCompromised: () => {} });
  try {
    return await install();
  } finally {
    await release().catch(() => {});
  }
}

const INSTALLER_ENV = /^(PATH|TMPDIR|(CONDA|MAMBA|HOMEBREW|PIXI)\w*|\w*(_proxy|_PROXY|CA_BUNDLE)|SSL_CERT_\w+)$/;

export function runner(installation: Installation, folder: string): Job['run'] {
  return async (program, args, { cwd = folder, env: extra } = {}) => {
    const env = { ...pick(installation.env, INSTALLER_ENV), HOME: installation.userHome, LC_ALL: 'C', ...extra };
    const { exitCode, output } = await runCommand({ program, args, cwd, env }, { timeoutMs: INSTALL_TIMEOUT_MS });
    if (exitCode !== 0) throw new Error(lastLines(output, 5));
    return output;
  };
}
