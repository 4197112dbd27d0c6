import {
  describeNeeds,
  describeOthers,
  describeProofLevel,
  describeSize,
  describeTotals,
  nameHeld,
} from '../../workflows/rules/morning.js';
import type { Morning, MorningBuild, Need } from '../../workflows/schemas/morning.js';
import { dollars, truncate } from '../../workflows/schemas/vocabulary.js';

/** The smallest screen that the text is made for. */
export const SCREEN = { rows: 24, columns: 80 };

interface Section {
  title: string;
  /** The lines of each entry. */
  entries: string[][];
  /** How many entries, or held items, the first `shown` entries leave out. */
  left(shown: number): number;
  /** The command that lists them all. */
  rest: string;
}

const flat = (text: string) => text.replace(/\s+/g, ' ').trim();

const costOf = ({ spentUsd, unconfirmedUsd }: MorningBuild) =>
  `${dollars(spentUsd)}${unconfirmedUsd ? ` (${dollars(unconfirmedUsd)} unconfirmed)` : ''}`;

const factsOf = (build: MorningBuild) => [
  describeProofLevel(build),
  build.gaps ?? '',
  describeSize(build),
  costOf(build),
];

function aligned(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, index) => Math.max(...rows.map((row) => row[index]?.length ?? 0)));
  const line = (row: string[]) => row.flatMap((cell, index) => (widths[index] ? cell.padEnd(widths[index]) : []));
  return rows.map((row) => `  ${line(row).join('  ')}`.trimEnd());
}

function listSections(morning: Morning, columns: number): Section[] {
  const { needsYou, ready, failed, held, queued, totals } = morning;
  const cut = (line: string) => truncate(line, columns);
  /** A reason often ends with what to do, so it gets a second line. */
  const twoLines = (text: string) => {
    const end = text.length > columns ? text.lastIndexOf(' ', columns) : -1;
    return end > columns / 2 ? [text.slice(0, end), cut(`   ${text.slice(end)}`)] : [cut(text)];
  };

  // A command or a link is of no use when it is cut, so these lines may be longer than the screen is wide.
  function needLines(need: Need): string[] {
    const { build, card, command, others } = need;
    const alternatives = card?.options.slice(1).map(({ id }) => id) ?? [];
    const withHint = `    ${command}  # or ${alternatives.join(', ')}`;
    return [
      cut(
        `  ${build.id} ${card ? `(${card.isQuestion ? 'question' : card.kind}): ${flat(card.question)}` : 'is paused.'}`,
      ),
      ...(others > 0 ? [cut(`    ${describeOthers(need)}`)] : []),
      ...(build.proof ? [cut(`    ${factsOf(build).filter(Boolean).join(' · ')}`)] : []),
      alternatives.length > 0 && withHint.length <= columns ? withHint : `    ${command}`,
    ];
  }
  const readyLines = aligned(ready.map((build) => [build.id, ...factsOf(build), build.pullRequest?.url ?? build.goal]));
  const of = (total: number) => (shown: number) => total - shown;
  return [
    { title: 'Needs you', entries: needsYou.map(needLines), left: of(totals.needsYou), rest: 'cards' },
    {
      title: 'Ready',
      entries: readyLines.map((line, index) => [ready[index]?.pullRequest ? line : cut(line)]),
      left: of(totals.ready),
      rest: 'status',
    },
    {
      title: 'Failed',
      entries: failed.map((build) =>
        twoLines(`  ${build.id} (${build.state}, ${costOf(build)}): ${flat(build.outcome ?? '')}`),
      ),
      left: of(totals.failed),
      rest: 'status',
    },
    {
      title: 'Held',
      entries: held.map((group) => twoLines(`  ${nameHeld(group)}: ${flat(group.reason)}`)),
      left: (shown) => held.slice(0, shown).reduce((left, { count }) => left - count, totals.held),
      rest: 'queue list',
    },
    {
      title: 'Queued',
      entries: aligned(queued.map(({ id, goal, reason }, index) => [id, (index === 0 && reason) || goal])).map(
        (line) => [cut(line)],
      ),
      left: of(totals.queued),
      rest: 'queue list',
    },
  ];
}

/** The morning as text that fits the screen. The sections take turns at its rows, and each says what it leaves out. */
export function renderMorning(morning: Morning, screen = SCREEN, emphasize = (text: string) => text): string {
  const { rows, columns } = screen;
  const headline = `${describeNeeds(morning)}. ${describeTotals(morning)}`;
  const sections = listSections(morning, columns)
    .filter(({ entries }) => entries.length > 0)
    .map((section) => ({ ...section, shown: 0 }));
  const heightOf = (lines: string[]) => lines.reduce((sum, line) => sum + Math.ceil(line.length / columns), 0);
  // The shell's prompt takes a row, and each section has an empty row and a heading.
  let free = rows - 1 - heightOf([headline]) - 2 * sections.length;
  const showOneMore = (section: (typeof sections)[number]) => {
    const entry = section.entries[section.shown];
    if (!entry || heightOf(entry) > free) return;
    free -= heightOf(entry);
    section.shown++;
  };
  // What is only queued gets one entry, and then the rows that are left over.
  const urgent = sections.filter(({ title }) => title !== 'Queued');
  sections.forEach(showOneMore);
  for (const group of [urgent, sections]) for (let turn = 0; turn < rows; turn++) group.forEach(showOneMore);
  const blocks = sections.map(({ title, entries, shown, left, rest }) => {
    const more = left(shown) > 0 ? ` (${left(shown)} more: nightyard ${rest})` : '';
    return [emphasize(title) + more, ...entries.slice(0, shown).flat()].join('\n');
  });
  return [emphasize(headline), ...blocks].join('\n\n');
}
