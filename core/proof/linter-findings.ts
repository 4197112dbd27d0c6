import { withoutWorkspace } from '../ecosystems/outcome.js';
import type { CheckRun } from '../ledger/evidence.js';
import { groupBy } from '../system/collections.js';
import { subtract } from './compare.js';

// Tells a linter's new findings from those that it has on the base too. Lines shift, so they play no part in that.

export interface LinterFinding {
  file: string;
  line: string;
  message: string;
  /** A warning does not fail a check whose base is clean, so it must not fail any other. */
  isWarning: boolean;
}

const FILE = String.raw`(?<file>[^\s:()[\]]\S*?\.\w+)`;

/** Each matches a finding from the start of its first line. */
const FORMATS = [
  // Biome, with the message two lines below.
  String.raw`${FILE}(?::(?<line>\d+):\d+)? \S+ .*━+\n\s*\n +(?<message>.+)`,
  // The compilers' form, which most linters share, and TypeScript's.
  String.raw`(?:\[ERROR\] )?${FILE}[:(](?<line>\d+)(?:[:,]\d+)?\)?:? (?:- )?(?!note:)(?<message>\S.*)`,
  // Rust, Ruff and Oxlint, with the place below the message.
  String.raw` *(?!note:|help:)(?<message>\S.*)\n *(?:--> |[,╭][-─]\[)${FILE}:(?<line>\d+):\d+`,
  // ESLint and Stylelint, with the file's name above all its findings.
  String.raw` +(?<line>\d+):\d+ +(?<message>(?:error|warning|✖|⚠) .+)`,
  // Prettier and Black.
  String.raw`(?<message>\[warn\]|[Ww]ould reformat:?) ${FILE}$`,
].map((source) => new RegExp(`^${source}`, 'gm'));

const FILE_HEADING = /^\S*\.\w+$/gm;
const WARNING = /^(warn(ing)?\b|[!⚠iℹ] )/i;
const MAX_LINE = 1000;

const linesOf = (output: string) =>
  output.split(/\r?\n/).map((line) => withoutWorkspace(line.slice(0, MAX_LINE)).trimEnd());

export function readFindings(output: string): LinterFinding[] {
  const text = linesOf(output).join('\n');
  const headings = [...text.matchAll(FILE_HEADING)];
  // Where two formats match at the same place, the first stands.
  const matches = new Map(
    FORMATS.toReversed().flatMap((format) => [...text.matchAll(format)].map((match) => [match.index, match])),
  );
  return [...matches.values()]
    .sort((a, b) => a.index - b.index)
    .flatMap(({ index, groups: { file, line = '', message = '' } = {} }) => {
      const place = file ?? headings.findLast((heading) => heading.index < index)?.[0];
      return place
        ? { file: place, line, message: message.replace(/\s+/g, ' '), isWarning: WARNING.test(message) }
        : [];
    });
}

/** Messages name lines, lengths and times, which differ from run to run. A number within a name or a rule's code stays. */
const withoutNumbers = (text: string) => text.replace(/\b\d+(\.\d+)?/g, '0').replace(/\s+/g, ' ');
const messageOf = ({ message }: LinterFinding) => withoutNumbers(message);
const keyOf = (finding: LinterFinding) => `${finding.file} ${messageOf(finding)}`;

/** The findings that `after` has beyond `before`. One that has only moved to another file is not among them. */
function beyond(after: LinterFinding[], before: LinterFinding[]): LinterFinding[] {
  let [added, gone] = [after, before];
  for (const key of [({ file, message }: LinterFinding) => `${file} ${message}`, keyOf, messageOf])
    [added, gone] = [subtract(added, gone, key), subtract(gone, added, key)];
  return added;
}

type Run = Pick<CheckRun, 'outcome' | 'tests' | 'output'>;

const failsWithoutTests = (run: Run) => run.outcome === 'failed' && !run.tests;

/** A finding may be any of the equal ones in its file, so all their lines are named. */
function describeFindings(findings: LinterFinding[], all: LinterFinding[]): string[] {
  const places = groupBy(all, keyOf);
  return [...groupBy(findings, keyOf)].map(([key, added]) => {
    const { file, line, message } = added[0];
    const lines = (places.get(key) ?? []).map((each) => each.line);
    const which = lines.length > added.length ? ` (${added.length} of these ${lines.length})` : '';
    return `${file}${line && `:${lines.join(',')}`}: ${message}${which}`;
  });
}

/**
 * The errors that a change has certainly added to a check that failed already. Many linters stop at a limit, or at the first
 * package that fails, so fixing one error can bring others to light. An error therefore counts only if all the old ones
 * are still there.
 */
export function findNewFindings(before: Run | undefined, after: Run): string[] {
  if (!before || !failsWithoutTests(before) || !failsWithoutTests(after)) return [];
  const errorsIn = ({ output }: Run) => readFindings(output).filter(({ isWarning }) => !isWarning);
  const [old, now] = [errorsIn(before), errorsIn(after)];
  return old.length === 0 || beyond(old, now).length > 0 ? [] : describeFindings(beyond(now, old), now);
}

/**
 * What a check that failed already says now and did not say then, for an agent to judge: its findings, or else its lines.
 * Undefined for a check that reports tests, since those are compared by name.
 */
export function findNewOutput(before: Run | undefined, after: Run): string[] | undefined {
  if (!before || !failsWithoutTests(before) || !failsWithoutTests(after)) return undefined;
  const [old, now] = [readFindings(before.output), readFindings(after.output)];
  if (now.length > 0) return describeFindings(beyond(now, old), now);
  return subtract(linesOf(after.output), linesOf(before.output), withoutNumbers).filter(Boolean);
}
