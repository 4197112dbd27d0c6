import type { Status } from '../../../workflows/schemas/status.js';
import { clip } from '../../../workflows/schemas/vocabulary.js';
import type { PullTarget } from '../../ledger/tracking.js';
import { bullets, prose, section } from '../../reports/markdown.js';
import { renderReport } from '../../reports/report.js';
import { defuseFor, visible } from '../../reports/tracker-text.js';
import type { Pass } from '../sync-context.js';
import { markOf } from './api.js';

// GitHub refuses a body of more than 65,536 characters.
const MAX_CARDS = 12_000;
const MAX_REPORT = 38_000;
const MAX_EARLIER = 12_000;

const REPORT_BEGINS = '<!-- report -->';

/** The report in the body of an earlier build's pull request. */
export const reportIn = (body: string): string =>
  visible(body.split(REPORT_BEGINS).at(-1) ?? '').replace(/^<\/?details>.*$/gm, '');

const cardLines = ({ cards }: Status): string[] =>
  cards.flatMap(({ id, kind, question, options }) => [
    ...bullets([`${id} (${kind}): ${clip(question, 2000)}`]),
    ...bullets(options.map((option) => `${option.id}: ${option.label}`)).map((line) => `  ${line}`),
  ]);

/** Why the build has stopped, and how to go on. */
function stopped(pass: Pass): string {
  const { status, tracking, build } = pass;
  const { id, state, outcome = '', cards } = status;
  const isComplete = status.phase === 'deliver' && status.tip !== status.base;
  const ways = [
    ...(isComplete ? ['To take the work as it is, mark this pull request ready.'] : []),
    ...(tracking.ticket ? ['Answer in a comment and run Nightyard on the issue again: it reads the comments.'] : []),
    ...(cards.length > 0 ? [`Where the build ran, \`nightyard answer ${id} CARD OPTION\` revives it.`] : []),
  ];
  const parts = [
    prose(`The build ${id} stopped short: it is ${state}. ${outcome}`),
    clip(section('It asks', cardLines(status)), MAX_CARDS),
    ways.join(' '),
  ];
  return defuseFor(pass, build.mask(parts.filter(Boolean).join('\n\n')));
}

/** The issue's own line is the only text that GitHub may act on. */
export async function pullBody(pass: Pass, { repo, issue, continues }: PullTarget): Promise<string> {
  const { build, status, tracking } = pass;
  const isDone = status.state === 'done';
  const isWhole = isDone && !status.tasks.some(({ state }) => state === 'skipped');
  const name = issue?.toLowerCase().startsWith(`${repo.toLowerCase()}#`) ? issue.slice(repo.length) : issue;
  const report = defuseFor(pass, build.mask(await renderReport(build.ledger, build.id, { repo })));
  const cut = `\n\n(Cut short. \`nightyard report ${build.id}\` prints all of it.)`;
  return [
    markOf(tracking.work, build.id),
    name && `${isWhole ? 'Closes' : 'Part of'} ${name}`,
    !isDone && stopped(pass),
    REPORT_BEGINS,
    report.length > MAX_REPORT ? clip(report, MAX_REPORT) + cut : report.trim(),
    continues &&
      `<details><summary>Earlier builds</summary>\n\n${clip(defuseFor(pass, continues.report), MAX_EARLIER)}\n\n</details>`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** How the comment of this build, and of no other, begins. */
export const commentMark = ({ tracking, build, stamp }: Pass): string =>
  `${markOf(tracking.work, build.id)}<!-- ${stamp} -->`;

export const issueComment = (pass: Pass): string =>
  [
    commentMark(pass),
    'Nothing has landed, so there is no pull request.',
    pass.status.state === 'done' ? `The build ${pass.build.id} has ended.` : stopped(pass),
  ].join('\n\n');
