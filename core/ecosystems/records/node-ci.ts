import { AUDITS, COVERAGE, DEPLOYS, INSTALLS_TOOL, PACKAGES, REWRITES } from '../command-rules.js';
import type { CommandRules, ReadFile } from '../ecosystem.js';
import { anyStart } from '../patterns.js';
import { readPackage } from './node-commands.js';

// How the commands of a JavaScript project look in CI.

/** The options that take a value, which is then no script's name. */
const WITH_VALUE = /^(-C|-F|--(filter|workspace|prefix|dir|cwd|workspace-concurrency)|workspace)$/;
const ELSEWHERE = /^(-[CFrw]|-ws|--(filter|workspaces?|prefix|dir|cwd|recursive)(=.*)?|workspaces?)$/;

async function scripts([program = '', ...rest]: string[], read: ReadFile) {
  const isMany = /^(npm-run-all2?|run-[sp]|concurrently)$/.test(program);
  const isDelegate = /^(turbo|lerna|nx)$/.test(program);
  if (!isMany && !isDelegate && !/^(npm|pnpm|yarn|bun)$/.test(program) && rest[0] !== '--run') return null;
  const all = readPackage(await read('package.json')).scripts;
  const options = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  const hasValue = (option = '') => WITH_VALUE.test(option) || (program === 'npm' && option === '-w');
  const words = options.filter((word, index) => !word.startsWith('-') && !hasValue(options[index - 1]));
  if (isMany) {
    const prefixes = words.map((word) => word.replace(/^(npm|pnpm|yarn|bun):/, '').split('*'));
    const names = Object.keys(all).filter((name) =>
      prefixes.some(([start = '', end]) => (end === undefined ? name === start : name.startsWith(start))),
    );
    return { names: [], text: names.map((name) => `npm run ${name}`).join('\n') };
  }
  const [given = ''] = words.filter(
    (word) => !/^(run|run-script|run-many|affected|workspaces?|foreach|recursive)$/.test(word),
  );
  const name = given === 't' ? 'test' : given;
  // `bun test` is Bun's own test runner.
  if (/^(exec|dlx|x|)$/.test(name) || (program === 'bun' && words[0] === 'test')) return null;
  if (isDelegate || options.some((word) => ELSEWHERE.test(word))) return { names: [name], text: '' };
  const text = [`pre${name}`, name, `post${name}`]
    .flatMap((each) => (Object.hasOwn(all, each) ? all[each] : []))
    .join('\n');
  return Object.hasOwn(all, name) ? { names: [name], text } : null;
}

export const ci: CommandRules = {
  leftOut: {
    [INSTALLS_TOOL]: anyStart([
      /(npm|pnpm|bun) (i|install|add)( \S+)*? (-[a-z]?g[a-z]?|--global)|yarn (global|set version)|nvm|playwright install\S*/,
    ]),
    [DEPLOYS]: anyStart([
      /(npm|pnpm|yarn( npm)?|bun|lerna|jsr)( -\S+)* publish|semantic-release|changeset|pkg-pr-new|wrangler/,
    ]),
    [REWRITES]: anyStart([/(prettier|biome|eslint|oxlint|oxfmt|standard|xo)( \S+)* (--write|-w|--fix|--apply)/]),
    'needs a browser': anyStart([/playwright test|cypress|karma|wdio/]),
  },
  needless: {
    [AUDITS]: anyStart([/(npm|pnpm|yarn( npm)?|bun)(@\S+)? (audit|outdated)/]),
    [COVERAGE]: anyStart([/(nyc|c8) (report|merge)/]),
    [PACKAGES]: anyStart([/(npm|pnpm|yarn) pack/]),
  },
  ignored: anyStart([
    /corepack (enable|prepare|install|use)|(npm|pnpm|yarn) (config|set|cache|store|ls|list|why|info)/,
  ]),
  changesProject:
    /^(npm|pnpm|yarn|bun)( -\S+)* ((i|install|add)( -\S+)* (?<!--(filter|prefix|cache|workspace|omit|include|loglevel|cache-folder|network-timeout|mode|registry|store-dir|dir) |-[wFC] )[^-\s]|up(date|grade)?\b|remove|uninstall|link|pkg set)/,
  setup: anyStart([
    /(npm|pnpm|yarn|bun)( -\S+( [^-\s]\S*)?)*? (ci|clean-install|i|install)|yarn( --\S+( \d+| \.\S+)?)*$/,
  ]),
  scripts,
  test: anyStart([
    /(vitest|jest|mocha|ava|tape?|uvu|jasmine|borp|bun test|(?:node|tsx)(?: -\S+(?: [^-\s]\S*)?)*? --test)(?! bench| --typecheck\.only)/,
  ]),
  lint: anyStart([
    /(eslint|tsc|vue-tsc|svelte-check|prettier|biome|oxlint|oxfmt|xo|standard|stylelint|knip|tsd|tstyche|flow|publint|attw)/,
  ]),
  build: anyStart([/(vite build|next build|tsup|tsdown|rollup|webpack|esbuild|unbuild|prisma generate)/]),
  launcher:
    /^((npx|bunx|pnpx|(npm|pnpm|yarn) (exec|dlx))( -\S+)*|(pnpm|yarn|bun)( run)?|(nyc|c8)( -\S+)*|corepack) |^(\.\/)?node_modules\/\.bin\//,
  narrowed:
    /--shard\b|--changed\b|--onlyChanged|\baffected\b| (-t|-g|--grep|--testNamePattern|--test-name-pattern)[ =]|^\S+ (run )?test( --)? [^-\s]/,
  part: /\s(--(filter|workspace|project|prefix)|-[Fw]|workspace)[ =]|^(vitest( run)?|jest|mocha|bun test|node --test) (?!run\b)[^-]/,
  tools: { programs: /^(?!tsc|vue-tsc|attw|node|bun)[\w-]+/, declaredIn: ['package.json'] },
  ignoredVariables: /^(npm_config_cache|HUSKY|TURBO_\w+|NX_\w+)=/i,
  toolchain: { matrixKey: /^node/i, version: ['node', '--version'] },
};
