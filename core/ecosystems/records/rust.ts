import { join } from 'node:path';
import type { Ecosystem } from '../ecosystem.js';
import { cargoTest } from '../results/cargo.js';
import { KEEP_CARGO_DEPENDENCIES } from './cargo-dependencies.js';

export const rust: Ecosystem = {
  files: {
    manifests: ['Cargo.toml'],
    locks: { 'Cargo.lock': 'Cargo.toml' },
    dependencies: /(^|\/)Cargo\.toml$/,
    checkConfig: /(^|\/)\.cargo\//,
    litterWith: { 'Cargo.toml': '/target/' },
  },
  commands: {
    detect: async ({ names }) =>
      names.includes('Cargo.toml')
        ? { setup: ['cargo fetch'], checks: ['cargo test --workspace --no-fail-fast'] }
        : null,
  },
  output: { failingTests: [/^test (\S+) \.\.\. FAILED$/] },
  registries: {
    clients: ['cargo'],
    domains: ['crates.io'],
    settingsFiles: [
      {
        path: '.cargo/config.toml',
        sources: ({ env, home }) => [join(env.CARGO_HOME || join(home, '.cargo'), 'config.toml')],
        format: 'toml',
        keys: /^(replace-with|registry|index|protocol|default|cainfo)$/,
        certificateKey: 'cainfo',
      },
    ],
  },
  toolchain: {
    programs: ['cargo'],
    versionManagers: { RUSTUP_HOME: '.rustup' },
    variables: ['CARGO_HTTP_CAINFO', 'RUSTUP_TOOLCHAIN'],
  },
  workspace: {
    keepDependencies: KEEP_CARGO_DEPENDENCIES,
    // Cargo has no setting for its downloads alone. Its configuration and the unpacked sources stay the workspace's own.
    cacheLinks: (cache) => ({
      '.cargo/registry/cache': cache,
      '.cargo/registry/index': cache,
      '.cargo/.package-cache': join(cache, 'cargo.lock'),
    }),
  },
  testRunners: [cargoTest],
};
