import { answerWords } from '../../workflows/rules/cards.js';
import { listFirst } from '../../workflows/rules/proof.js';
import { count, dollars, truncate } from '../../workflows/schemas/vocabulary.js';
import type { CardEvidence, CardStatus } from '../index.js';
import { COMMAND, columns, indent, oneLine, paint, safe } from './output.js';

/** The report lists them all. */
const MOST_LISTED = 5;
/** The longest label, with the card's margin. */
const LABEL_WIDTH = 20;
const MIN_WIDTH = 40;
const MOST_DIFF_LINES = 2000;

export const cardTitle = ({ id, kind, isQuestion }: CardStatus): string =>
  `Card ${id} · ${isQuestion ? 'question' : kind}`;

/** Breaks a value between words, so that on a terminal it stays in its column. */
function wrap(text: string): string[] {
  const { columns: screen } = process.stderr;
  if (!screen) return [text];
  const width = Math.max(MIN_WIDTH, screen - LABEL_WIDTH);
  return (text.match(new RegExp(`.{1,${width}}(?: |$)|\\S+ ?`, 'gu')) ?? []).map((line) => line.trimEnd());
}

function evidenceRows({ proof, size, assumptions, gaps, minorFindings, spentUsd }: CardEvidence): string[] {
  const listed = (lines: string[]) =>
    lines.length > 0 ? listFirst(lines, MOST_LISTED, (line) => truncate(oneLine(line), 200)) : [paint.dim('none')];
  const facts = {
    Proof: proof ? [proof] : [],
    Size: size
      ? [`${count(size.files, 'file')}, ${paint.green(`+${size.added}`)} ${paint.red(`-${size.removed}`)}`]
      : [],
    Assumptions: listed(assumptions),
    Gaps: listed(gaps),
    'Minor findings': listed(minorFindings),
    Cost: [dollars(spentUsd)],
  };
  return columns(
    Object.entries(facts).flatMap(([label, lines]) =>
      lines.flatMap(wrap).map((line, index) => [index ? '' : paint.bold(label), line]),
    ),
  );
}

/** The question, and under it what a person needs in order to answer. */
export const cardBody = ({ question, evidence }: CardStatus): string =>
  [safe(question), ...(evidence ? ['', ...evidenceRows(evidence)] : [])].join('\n');

/** A card with the commands that answer it. */
export function cardView(build: string, card: CardStatus): string {
  const { id, options, expiresAt, evidence } = card;
  const rows = options.map((option) => [
    `${COMMAND} answer ${build} ${id} ${answerWords(card, option)}`,
    paint.dim(`# ${oneLine(option.id === 'skip' && option.confirm ? option.confirm : option.label)}`),
  ]);
  const diff = evidence ? [[`${COMMAND} diff ${build}`, paint.dim('# See the change first')]] : [];
  const expiry =
    Date.parse(expiresAt) <= Date.now()
      ? 'expired, and can still be answered'
      : `waits until ${new Date(expiresAt).toLocaleString()}`;
  return [
    `${paint.yellow(paint.bold(cardTitle(card)))} ${paint.dim(`(${expiry})`)}`,
    indent(`${cardBody(card)}${evidence ? '\n' : ''}`),
    ...columns([...diff, ...rows]).map((row) => `  ${row}`),
  ].join('\n');
}

const DIFF_COLOURS: Record<string, (text: string) => string> = {
  d: paint.bold,
  '@': paint.cyan,
  '+': paint.green,
  '-': paint.red,
};

export function diffView(build: string, diff: string): string {
  if (!diff) return 'Nothing has changed.';
  const lines = safe(diff.replace(/^GIT binary patch\n[\s\S]*?(?=^diff --git |(?![\s\S]))/gm, 'A binary file.\n'))
    .trimEnd()
    .split('\n');
  const more = lines.length - MOST_DIFF_LINES;
  return [
    ...lines.slice(0, MOST_DIFF_LINES).map((line) => DIFF_COLOURS[line.charAt(0)]?.(line) ?? line),
    ...(more > 0 ? [paint.yellow(`\`${COMMAND} diff ${build}\` shows the other ${count(more, 'line')} too.`)] : []),
  ].join('\n');
}
