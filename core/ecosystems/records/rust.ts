import { join } from 'node:path';
import {
  BENCHMARKS,
  BUILT_BY_TESTS,
  DEPLOYS,
  DOCUMENTS,
  INSTALLS_TOOL,
  NOT_INSTALLED,
  REWRITES,
} from '../command-rules.js';
import type { Ecosystem } from '../ecosystem.js';
import { anyLine } from '../patterns.js';
import { cargoTest } from '../results/cargo.js';
import { KEEP_CARGO_DEPENDENCIES } from './cargo-dependencies.js';
import { findRustTests } from './rust-tests.js';

export const rust: Ecosystem = {
  files: {
    manifests: ['Cargo.toml'],
    locks: { 'Cargo.lock': 'Cargo.toml' },
    setupInputs: /(^|\/)(rust-toolchain(\.toml)?|\.cargo\/config(\.toml)?)$/,
    dependencies: /(^|\/)Cargo\.toml$/,
    checkConfig: /(^|\/)\.cargo\/|(^|\/)(rust-toolchain(\.toml)?|\.?(clippy|rustfmt)\.toml)$/,
    litterWith: { 'Cargo.toml': 'target/' },
  },
  commands: {
    // If the repository commits no lock file, setup writes one, and what setup writes is never committed.
    detect: async ({ names }) =>
      names.includes('Cargo.toml')
        ? { setup: ['cargo fetch'], checks: ['cargo test --workspace --no-fail-fast'] }
        : null,
  },
  ci: {
    leftOut: {
      [INSTALLS_TOOL]: /^cargo b?install\b/,
      [DEPLOYS]: /^cargo (publish|release)\b/,
      [BENCHMARKS]: /^cargo (\+\S+ )?(bench|fuzz)\b/,
      'needs another toolchain or target':
        /^cross |^cargo (\+(?!stable)|miri|.* (-Z|--target[ =](?!x86_64-unknown-linux-gnu)))/,
      [REWRITES]: /^cargo fmt(?!.*--check)|^cargo .*--fix\b/,
      [NOT_INSTALLED]:
        /^cargo (?![-+]|(test|build|check|clippy|fmt|doc|run|fetch|update|generate-lockfile|clean|tree|metadata|package|version|xtask)\b)/,
    },
    needless: { [INSTALLS_TOOL]: /^rustup /, [DOCUMENTS]: /^cargo doc\b/, [BUILT_BY_TESTS]: /^cargo build\b/ },
    ignored: /^cargo (fetch|clean|tree|metadata|generate-lockfile)\b/,
    changesProject: /^cargo update\b/,
    test: /^cargo (?:\+stable )?(test)\b/,
    lint: /^cargo (?:\+stable )?(clippy|fmt|check)\b/,
    narrowed:
      / (-p|--(package|lib|doc|tests?|bins?|examples?|release|no-default-features|no-run|ignored|manifest-path))\b|^cargo test (.* --all-targets|--all-targets|[^-])/,
    // Without this, one failing test hides those of all later targets.
    rewrite: [[/^cargo test(?!.*--no-fail-fast)/, '$& --no-fail-fast']],
    // Each version of the compiler has new warnings, and the one at hand is rarely CI's.
    ignoredVariables:
      /^RUST(DOC)?FLAGS=\W*D ?warnings\W*$|^(CARGO_(INCREMENTAL|TERM_\w+|NET_RETRY)|RUSTC_WRAPPER|RUSTUP_\w+)=/,
    toolchain: {
      matrixKey: /^(rust|toolchain)/i,
      version: ['rustc', '--version'],
      unstable: /toolchain.*[@ ](nightly|beta|miri|clippy)/,
    },
  },
  output: {
    failingTests: [/^test (\S+(?: - .+?)?)(?: \(line \d+\))?(?: - [\w ]+)? \.\.\. FAILED$/],
    couldNotRun: anyLine([
      /error: (.*toolchain .*is not install(ed|able)|'[\w-]+' is not installed for|rustup could not choose)/,
      /error: (no such (sub)?command|linker `.+` not found|rustc [\d.]+ is not supported|package .* requires rustc)/,
      /error: (failed to (get|download|select a version|load source)|no matching package)/,
      /\s*= note: the `.+` target may not be installed/,
    ]),
  },
  registries: {
    clients: ['cargo'],
    domains: ['crates.io'],
    variables: ['CARGO_REGISTRIES_\\w+_(INDEX|PROTOCOL)'],
    settingsFiles: [
      {
        path: '.cargo/config.toml',
        sources: ({ env, home }) =>
          ['config', 'config.toml'].map((name) => join(env.CARGO_HOME || join(home, '.cargo'), name)),
        format: 'toml',
        keys: /^(replace-with|registry|index|protocol|default|cainfo)$/,
        certificateKey: 'cainfo',
      },
    ],
  },
  toolchain: {
    programs: ['cargo'],
    versionManagers: { RUSTUP_HOME: '.rustup' },
    variables: ['CARGO_HTTP_CAINFO', 'RUSTUP_TOOLCHAIN', 'RUSTFLAGS', 'RUSTDOCFLAGS'],
  },
  workspace: {
    keepDependencies: KEEP_CARGO_DEPENDENCIES,
    // The user's toolchains are read-only here. This makes rustup name the one to install, and not fail in the attempt.
    variables: () => ({ RUSTUP_AUTO_INSTALL: '0' }),
    // Cargo has no setting for its downloads alone. Its configuration and the unpacked sources stay the workspace's own.
    cacheLinks: (cache) => ({
      '.cargo/registry/cache': cache,
      '.cargo/registry/index': cache,
      '.cargo/.package-cache': join(cache, 'cargo.lock'),
    }),
  },
  testRunners: [cargoTest],
  proof: {
    language: { files: /\.rs$/, findTests: findRustTests },
    expectsFailure: /#\[should_panic\b[\s\S]{0,300}?\bfn (?<name>\w+)/g,
    onlyDownloads: /^\W*cargo fetch[\w -]*\W*$/,
  },
};
