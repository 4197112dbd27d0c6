import { delimiter } from 'node:path';
import type { TestCounts } from '../../../workflows/schemas/commands.js';
import { listenerReports } from './listener.js';
import { type Listener, summariesOf, type TestRunner } from './runner.js';

const listener: Listener = {
  name: 'python',
  variables: (folder, { PYTHONPATH }) => ({ PYTHONPATH: PYTHONPATH ? PYTHONPATH + delimiter + folder : folder }),
};

const signs = {
  files: ['pyproject.toml', 'setup.{py,cfg}', '{tox,pytest}.ini', 'requirements*.txt', 'conftest.py', 'Makefile'],
  pattern: /\b(python|pytest|unittest|tox\b)/,
};

const listenTo = (name: string): TestRunner => ({ signs, listener, reports: listenerReports(name) });

const pytest: TestRunner = {
  ...listenTo('pytest'),
  parseSummaries: summariesOf(
    /^(=+ )?(no tests ran|\d+ (passed|failed|skipped|xfailed|xpassed|deselected|errors?|warnings?)(, \d+ [a-z ]+)*) in [\d.]+s\b/gm,
    { passed: 'passed|xpassed', failed: 'failed|errors?', skipped: 'skipped|xfailed' },
  ),
};

const UNITTEST_SUMMARY = /^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(.*)$/gm;

const parseUnittestSummaries = (output: string): TestCounts[] =>
  [...output.matchAll(UNITTEST_SUMMARY)].map(([, ran, details = '']) => {
    const count = (word: string) => Number(new RegExp(`(?:\\(|, )${word}=(\\d+)`).exec(details)?.[1] ?? 0);
    const skipped = count('skipped') + count('expected failures');
    // Each subtest that fails counts as a failure, so there can be more failures than tests.
    const failed = Math.min(Number(ran), count('failures') + count('errors') + count('unexpected successes'));
    return { passed: Math.max(0, Number(ran) - failed - skipped), failed, skipped };
  });

const unittest: TestRunner = { ...listenTo('unittest'), parseSummaries: parseUnittestSummaries };

export const PYTHON_RUNNERS = [pytest, unittest];
