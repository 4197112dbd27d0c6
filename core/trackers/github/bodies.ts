import type { Status } from '../../../workflows/schemas/status.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import type { PullTarget } from '../../ledger/tracking.js';
import { bullets, prose, section } from '../../reports/markdown.js';
import { proofHeadline } from '../../reports/proof.js';
import { renderReport } from '../../reports/report.js';
import { neutralizeForTrackers, visible } from '../../reports/tracker-text.js';
import type { SyncContext } from '../sync-context.js';
import { markOf } from './api.js';

// GitHub refuses a body of more than 65,536 characters.
const MAX_CARDS = 12_000;
const MAX_REPORT = 38_000;
const MAX_EARLIER = 12_000;

const REPORT_BEGINS = '<!-- report -->';

/** The report in the body of an earlier build's pull request. The marker counts only on a line of its own. */
export const reportIn = (body: string): string =>
  visible(body.split(new RegExp(`^${REPORT_BEGINS}$`, 'm')).at(-1) ?? '').replace(/^<\/?details>.*$/gm, '');

export const cardLines = ({ cards }: Status): string[] =>
  cards.flatMap(({ id, kind, question, options }) => [
    ...bullets([`${id} (${kind}): ${truncate(question, 2000)}`]),
    ...bullets(options.map((option) => `${option.id}: ${option.label}`)).map((line) => `  ${line}`),
  ]);

/** Why the build has stopped, and how to go on. */
function stopped(sync: SyncContext): string {
  const { status, tracking, build } = sync;
  const { id, state, outcome = '', cards } = status;
  const isComplete = status.phase === 'deliver' && status.tip !== status.base;
  const ways = [
    ...(isComplete ? ['To take the work as it is, mark this pull request ready.'] : []),
    ...(tracking.ticket ? ['Answer in a comment and run Nightyard on the issue again: it reads the comments.'] : []),
    ...(cards.length > 0 ? [`Where the build ran, \`nightyard answer ${id} CARD OPTION\` lets it continue.`] : []),
  ];
  const parts = [
    status.proof && proofHeadline(status.proof),
    prose(`The build ${id} stopped short: it is ${state}. ${outcome}`),
    truncate(section('Open cards', cardLines(status)), MAX_CARDS),
    ways.join(' '),
  ];
  return neutralizeForTrackers(sync, build.mask(parts.filter(Boolean).join('\n\n')));
}

/** Mentions are neutralised everywhere but in the line that names the issue, so GitHub acts on that line alone. */
export async function pullBody(sync: SyncContext, { repo, issue, continues }: PullTarget): Promise<string> {
  const { build, status, tracking } = sync;
  const isDone = status.state === 'done';
  const isWhole = isDone && !status.tasks.some(({ state }) => state === 'skipped');
  const name = issue?.toLowerCase().startsWith(`${repo.toLowerCase()}#`) ? issue.slice(repo.length) : issue;
  const report = neutralizeForTrackers(sync, build.mask(await renderReport(build.ledger, build.id, { repo })));
  const cut = `\n\n(Cut short. \`nightyard report ${build.id}\` prints all of it.)`;
  return [
    markOf(tracking.work, build.id),
    name && `${isWhole ? 'Closes' : 'Part of'} ${name}`,
    !isDone && stopped(sync),
    REPORT_BEGINS,
    report.length > MAX_REPORT ? truncate(report, MAX_REPORT) + cut : report.trim(),
    continues &&
      `<details><summary>Earlier builds</summary>\n\n${truncate(neutralizeForTrackers(sync, continues.report), MAX_EARLIER)}\n\n</details>`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** How the comment of this build, and of no other, begins. */
export const commentMark = ({ tracking, build, stamp }: SyncContext): string =>
  `${markOf(tracking.work, build.id)}<!-- ${stamp} -->`;

export const issueComment = (sync: SyncContext): string =>
  [
    commentMark(sync),
    'Nothing has landed, so there is no pull request.',
    sync.status.state === 'done' ? `The build ${sync.build.id} has ended.` : stopped(sync),
  ].join('\n\n');
