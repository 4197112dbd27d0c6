import type { TestCase, TestCounts } from '../../../workflows/schemas/commands.js';
import type { TestRunner } from './runner.js';

/** The tests in a JUnit XML report. Throws if it is not whole. The parser expands no entity that a report declares. */
export async function parseJUnit(text: string): Promise<TestCase[]> {
  const { SaxesParser } = await import('saxes');
  const parser = new SaxesParser();
  const cases: TestCase[] = [];
  let current: TestCase | undefined;
  let [depth, hasSuite] = [0, false];
  // Runners copy what tests print into their reports, even characters that XML forbids.
  parser.on('error', () => {});
  parser.on('opentag', ({ name: tag, attributes: { classname = '', name = '' } }) => {
    if (++depth > 100) throw new Error('The report is nested too deeply.');
    hasSuite ||= tag.startsWith('testsuite');
    if (tag === 'testcase') current = { suite: classname, name, outcome: 'passed' };
    else if (current && (tag === 'failure' || tag === 'error')) current.outcome = 'failed';
    else if (current?.outcome === 'passed' && tag === 'skipped') current.outcome = 'skipped';
  });
  parser.on('closetag', ({ name: tag }) => {
    depth--;
    if (tag === 'testcase' && current) cases.push(current);
    if (tag === 'testcase') current = undefined;
  });
  parser.write(text).close();
  if (depth > 0 || !hasSuite) throw new Error('The file is not a whole JUnit report.');
  return cases;
}

/** Each class has such a line too, but that one goes on to give a time. */
const MAVEN_SUMMARY = /\bTests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$/gm;

const parseMavenSummaries = (output: string): TestCounts[] =>
  [...output.matchAll(MAVEN_SUMMARY)].map(([, ran, failures, errors, ignored]) => {
    const [failed, skipped] = [Number(failures) + Number(errors), Number(ignored)];
    return { passed: Number(ran) - failed - skipped, failed, skipped };
  });

/** Maven's Surefire and Failsafe. */
export const surefire: TestRunner = {
  signs: { files: ['pom.xml'], pattern: /<project|\bmvnw?\b/ },
  reports: { patterns: ['**/{surefire,failsafe}-reports/**/TEST-*.xml'], parse: parseJUnit },
  parseSummaries: parseMavenSummaries,
};

export const gradleTest: TestRunner = {
  signs: {
    files: ['gradlew', 'settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'],
    pattern: /gradle|\bplugins?\b|rootProject/,
  },
  reports: { patterns: ['**/test-results/**/TEST-*.xml'], parse: parseJUnit },
};
