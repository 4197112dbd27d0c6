import { join } from 'node:path';
import type { TestCase } from '../../../workflows/schemas/commands.js';
import { listenerReports } from './listener.js';
import { nodeTestSpec } from './node-test.js';
import { type Listener, linesOf, type Outcome, summariesOf, type TestRunner } from './runner.js';
import { nodeTestTap } from './tap.js';

const listener: Listener = {
  name: 'node',
  variables: (folder, { NODE_OPTIONS = '' }) => ({
    NODE_OPTIONS: `${NODE_OPTIONS} --require ${JSON.stringify(join(folder, 'node.cjs'))}`.trim(),
  }),
};

// In a workspace, only the packages' own manifests may name the runner.
const signs = {
  files: ['package.json', '*/package.json', '*/*/package.json'],
  pattern: /\b(jest|vitest|_?mocha|ava)\b/,
};

const listenTo = (name: string): TestRunner => ({ signs, listener, reports: listenerReports(name) });

const WORDS = { passed: 'passed|expected fail', failed: 'failed', skipped: 'skipped|todo' };

// A summary need not start its line, since tools such as Turborepo put the package's name before it.
const jest: TestRunner = {
  ...listenTo('jest'),
  parseSummaries: summariesOf(/\bTests: {2,9}(\d{1,9} \w{4,7}, ){0,4}\d+ total$/gm, WORDS),
};

const vitest: TestRunner = {
  ...listenTo('vitest'),
  parseSummaries: summariesOf(/ {4}Tests {2}\d[\w |]{1,99} \(\d+\)$/gm, WORDS),
};

const mocha: TestRunner = {
  ...listenTo('mocha'),
  parseSummaries: summariesOf(/ {2}\d+ passing \(\d+\w+\)(\n.{0,99} {2}\d+ (pending|failing)$){0,2}/gm, {
    passed: 'passing',
    failed: 'failing',
    skipped: 'pending',
  }),
};

const ava: TestRunner = {
  ...listenTo('ava'),
  // If a test fails, AVA does not say how many passed.
  parseSummaries: summariesOf(/^ {2}\d+ tests? passed(\n {2}\d+ (tests? (skipped|todo)|known failures?)){0,3}$/gm, {
    passed: 'tests? passed',
    failed: 'tests? failed',
    skipped: 'tests? (?:skipped|todo)|known failures?',
  }),
};

const BUN_OUTCOMES: Record<string, Outcome> = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

function parseBun(output: string): TestCase[] | null {
  if (!/^bun test v\d/m.test(output)) return null;
  const cases: TestCase[] = [];
  let suite: string | undefined;
  for (const line of linesOf(output)) {
    // Below such a heading, Bun lists tests for a second time.
    if (/^\d+ tests? (failed|skipped|todo):$/.test(line)) suite = undefined;
    suite = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? suite;
    const [, word = '', name = ''] = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    const outcome = BUN_OUTCOMES[word];
    if (suite && outcome) cases.push({ suite, name, outcome });
  }
  return cases;
}

const bun: TestRunner = {
  parseOutput: parseBun,
  parseSummaries: summariesOf(/^ {1,9}\d+ pass\n( +\d+ [a-z ]+\n){0,4} +\d+ fail$/gm, {
    passed: 'pass',
    failed: 'fail',
    skipped: 'skip|todo',
  }),
};

export const JAVASCRIPT_RUNNERS = [nodeTestTap, nodeTestSpec, jest, vitest, mocha, ava, bun];
