import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../../../core/system/files.js';
import { findIn, foldersOf } from '../../../core/system/find-program.js';

/** Pinned, so that figures of different days can be compared. */
export const VERSIONS = {
  '@openai/codex': '0.177.3',
  '@earendil-works/pi-coding-agent': '1.10.0',
  'opencode-ai': '1.19.5',
};

/** Installers print on stderr, since stdout is for the figures. */
const run = (program: string, args: string[], options = {}) =>
  execFileSync(program, args, { stdio: ['ignore', 2, 2], ...options });

/** The folder of a Node that pi runs on: this one, or else one from conda-forge. */
function nodeFolder(cache: string): string {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return dirname(process.execPath);
  const prefix = join(cache, 'node');
  if (!existsSync(join(prefix, 'bin/node'))) {
    const conda = ['micromamba', 'mamba', 'conda']
      .map((name) => findIn(foldersOf(process.env.PATH), name))
      .find(Boolean);
    if (!conda)
      throw new Error('pi needs Node 22.19 or later. Run this on such a Node, or put micromamba on the PATH.');
    console.error(`Installing Node 22 in ${prefix} …`);
    run(conda, ['create', '-yq', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', 'nodejs>=22.19,<23']);
  }
  return join(prefix, 'bin');
}

/** Installs the peers in `cache`, unless they are there. Returns the PATH on which they run. */
export function installPeers(cache: string): string {
  const folder = join(cache, 'peers');
  const path = [join(folder, 'node_modules/.bin'), nodeFolder(cache), '/usr/local/bin', '/usr/bin', '/bin'].join(':');
  const manifest = JSON.stringify({ private: true, dependencies: VERSIONS });
  if (readIfPresent(join(folder, 'installed')) !== manifest) {
    console.error(`Installing ${Object.keys(VERSIONS).join(', ')} in ${folder} …`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), manifest);
    run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
    // The one install script that is needed. It picks the binary for this processor.
    run(process.execPath, [join(folder, 'node_modules/opencode-ai/postinstall.mjs')], {
      env: { PATH: path, HOME: folder },
    });
    writeFileSync(join(folder, 'installed'), manifest);
  }
  return path;
}
