import type { Parser, Result } from 'tap-parser';
import type { TestCase } from '../../../workflows/schemas/commands.js';
import { type Assertion, linesOf, type TestRunner } from './runner.js';

/** Only node:test ends its TAP with this comment. */
const isFromNodeTest = (stream: string) => /^# duration_ms [\d.]+$/m.test(stream);

const isFromTape = (stream: string) => /^# tests \d+\n# pass {2}\d+$/m.test(stream);

/** One command may run several programs that each print TAP. Some of them print no version, but all print a plan. */
const streamsIn = (output: string): string[] =>
  output.split(/^(?=TAP version \d+$)/m).filter((stream) => /^1\.\.\d+( *#.*)?$/m.test(stream));

async function parseStreams(streams: string[]): Promise<TestCase[] | null> {
  if (streams.length === 0) return null;
  const { Parser } = await import('tap-parser');
  return streams.flatMap((stream) => {
    const parser = new Parser();
    const cases = collect(parser, isFromNodeTest(stream));
    parser.end(`${linesOf(stream).join('\n')}\n`);
    if (isFromNodeTest(stream)) return cases;
    // A subtest that is named after a file holds that file's tests, and any other is a test itself.
    const [isTape, hasSubtests] = [isFromTape(stream), /^ *# Subtest/m.test(stream)];
    const isInTest = ({ suite }: TestCase) => suite && (isTape || (hasSubtests && !/^\S+\.\w+$/.test(suite)));
    return cases.map((each): TestCase | Assertion => (isInTest(each) ? { ...each, isAssertion: true } : each));
  });
}

/** The returned list fills as the parser reads. Each runner's tests are counted as that runner counts them. */
function collect(parser: Parser, isNodeTest: boolean): TestCase[] {
  const cases: TestCase[] = [];
  let below: TestCase[] = [];
  let heading = '';
  parser.on('child', (child: Parser) => {
    below = collect(child, isNodeTest);
  });
  // Tape has no subtests. It prints each test's name as a comment, and then that test's assertions.
  parser.on('comment', (comment: string) => {
    if (!isNodeTest && !parser.parent && !comment.startsWith('# Subtest')) heading = comment.replace(/^#/, '').trim();
  });
  parser.on('assert', ({ name, ok, skip, todo, diag }: Result) => {
    for (const each of below) cases.push({ ...each, suite: each.suite ? `${name} > ${each.suite}` : name });
    const outcome = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
    const isGroup = isNodeTest ? diag?.type === 'suite' : below.length > 0;
    if (!isGroup) cases.push({ suite: heading, name, outcome });
    below = [];
  });
  return cases;
}

export const parseTap = (text: string) => parseStreams(streamsIn(text));

/** What node:test prints if it has no terminal, up to Node 22. */
export const nodeTestTap: TestRunner = {
  parseOutput: (output) => parseStreams(streamsIn(output).filter(isFromNodeTest)),
};

/** The Test Anything Protocol, which tap, tape and runners of many other languages print. */
export const tap: TestRunner = { isFallback: true, parseOutput: parseTap };
