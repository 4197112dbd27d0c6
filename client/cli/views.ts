import type { CheckResult } from '../../core/ledger/documents.js';
import type { Message } from '../../core/models/conversation.js';
import { describeMessage } from '../../core/models/transcript.js';
import { describeResult } from '../../core/reports/report.js';
import { isUnfinished } from '../../workflows/rules/graph.js';
import {
  describeHeading,
  describeTask,
  shownState,
  shownTaskState,
  summarizeGaps,
} from '../../workflows/rules/heading.js';
import type { Following } from '../../workflows/schemas/tracking.js';
import { dollars, firstLine, hasEnded, truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildLog, Diagnosis, LogEntry, MergeAdvice, StackInfo, Status, TaskStatus } from '../index.js';
import { cardView } from './card-views.js';
import { loggedCommandViews, runningLines } from './command-views.js';
import { COMMAND, columns, indent, oneLine, paint, safe, table } from './output.js';
import { concernsView, proofLine } from './proof-views.js';

const MAX_LIVE_TASKS = 12;
const BAR_WIDTH = 20;

const STATE_COLOURS: Record<string, (text: string) => string> = {
  done: paint.green,
  landed: paint.green,
  running: paint.cyan,
  pending: paint.dim,
  split: paint.dim,
  waiting: paint.yellow,
  stale: paint.yellow,
  paused: paint.yellow,
  pausing: paint.yellow,
  'held up': paint.yellow,
  skipped: paint.yellow,
};
const coloured = (state: string, text = state) => (STATE_COLOURS[state] ?? paint.red)(text);
const MARKS = { pending: '·', running: '▸', waiting: '?', landed: '✓', skipped: '–', cancelled: '✗', split: '↳' };

function taskRow(status: Status, task: TaskStatus): string[] {
  const { id, title, state, reviews } = task;
  const verdicts = reviews
    .slice(-4)
    .map(({ kind, verdict }) => (verdict === 'pass' ? paint.dim : paint.red)(`${kind} ${verdict}`));
  return [
    coloured(state, MARKS[state]),
    id,
    truncate(oneLine(title), 36),
    coloured(shownTaskState(status, task), oneLine(describeTask(status, task))),
    verdicts.join(paint.dim(', ')),
  ];
}

function spendLine({ budget }: Status, running: boolean): string {
  const { spentUsd, capUsd, unconfirmedUsd, tokens, burnUsdPerMinute, alerts } = budget;
  const filled = Math.min(BAR_WIDTH, Math.ceil((spentUsd / capUsd) * BAR_WIDTH));
  const bar =
    (alerts.length > 1 ? paint.red : alerts.length > 0 ? paint.yellow : paint.green)('━'.repeat(filled)) +
    paint.dim('─'.repeat(BAR_WIDTH - filled));
  const details = [
    `${tokens.toLocaleString('en')} tokens`,
    running && `${dollars(burnUsdPerMinute)}/min`,
    unconfirmedUsd > 0 && `${dollars(unconfirmedUsd)} unconfirmed`,
  ];
  return `${bar} ${dollars(spentUsd)} of ${dollars(capUsd)} ${paint.dim(`· ${details.filter(Boolean).join(' · ')}`)}`;
}

const heading = (status: Status) =>
  summarizeGaps(status.tasks) ? paint.yellow(describeHeading(status)) : coloured(shownState(status));

/** What holds up a build, and since when. */
export function waitingLine({ waitingFor = '', waitingSince }: Status): string {
  const since = waitingSince && new Date(waitingSince);
  const isToday = since && since.toDateString() === new Date().toDateString();
  const when = since ? ` (since ${isToday ? since.toTimeString().slice(0, 8) : since.toLocaleString()})` : '';
  return `Waiting for ${oneLine(waitingFor)}${when}`;
}

export const linkLines = ({ ui }: Status, dashboard?: string): string[] =>
  columns([dashboard && ['Dashboard', dashboard], ui && ['Temporal', ui]].filter((row) => Array.isArray(row)));

interface BoardOptions {
  brief?: boolean;
  /** The link to the build's page in the dashboard. */
  dashboard?: string | undefined;
}

/** The phase, the proof, each task, the running commands, the spend and the links: what a running build shows. */
export function board(status: Status, { brief, dashboard }: BoardOptions = {}): string {
  const { id, state, phase, proof, tasks, commands = [], waitingFor, agent } = status;
  const active = [
    ...tasks.filter((task) => task.state !== 'pending' && isUnfinished(task)),
    ...tasks.filter((task) => task.state === 'pending'),
  ];
  const shown = brief && tasks.length > MAX_LIVE_TASKS ? active.slice(0, MAX_LIVE_TASKS) : tasks;
  const landed = tasks.filter((task) => task.state === 'landed').length;
  return [
    `${paint.bold(id)}  ${heading(status)}${hasEnded(state) ? '' : paint.dim(` · ${phase}`)}${agent ? paint.dim(` · implementer: ${agent}`) : ''}`,
    proof && `  ${proofLine(proof)}`,
    ...columns(shown.map((task) => taskRow(status, task))).map((row) => `  ${row}`),
    shown.length < tasks.length && paint.dim(`  ${landed} of ${tasks.length} tasks have landed`),
    ...runningLines(commands),
    waitingFor && paint.yellow(`  ${waitingLine(status)}`),
    `  ${spendLine(status, state === 'running')}`,
    ...linkLines(status, dashboard).map((line) => paint.dim(`  ${line}`)),
  ]
    .filter(Boolean)
    .join('\n');
}

function nextSteps({ id, state, branch, base, tip, trackers }: Status, merge: MergeAdvice): string[] {
  const hasChanges = tip !== base;
  const isUnfinishedBranch = hasEnded(state) && state !== 'done' && branch !== '';
  const steps = [
    hasChanges && [`${COMMAND} diff ${id}`, 'see the changes'],
    [`${COMMAND} report ${id}`, 'read the report'],
    hasChanges && isUnfinishedBranch && [`${COMMAND} run --from ${id} GOAL`, 'continue from it'],
    (trackers?.problems.length ?? 0) > 0 && [`${COMMAND} sync ${id}`, 'update the trackers now'],
    state === 'paused' && [`${COMMAND} resume ${id}`, 'continue it'],
    !hasEnded(state) && [`${COMMAND} watch ${id}`, 'follow it'],
  ];
  const row = ([command = '', what]: string[]) => [command, paint.dim(`# ${what}`)];
  // The command that merges can be long, so the others are not lined up with it.
  const merging = merge && 'command' in merge ? [[safe(merge.command), safe(merge.effect)]] : [];
  return [steps.filter((step) => step !== false), merging].flatMap((group) => columns(group.map(row)));
}

function followingFacts({ state, reason, rounds, leftAlone, spentUsd, capUsd }: Following): string[][] {
  const dot = paint.dim('·');
  return [
    ['Following', state === 'stopped' ? paint.yellow(oneLine(reason)) : oneLine(reason)],
    ...leftAlone.map((name) => ['Left alone', `${oneLine(name)} ${dot} fails on the base branch too`]),
    ...rounds.map((round) => ['Round', `${round.id} ${dot} ${round.state} ${dot} ${oneLine(round.about)}`]),
    ...(rounds.length > 0 ? [['With rounds', `${dollars(spentUsd)} of ${dollars(capUsd)}`]] : []),
  ];
}

/** A build in full: the board, what its proof leaves in doubt, its cards or its result, and what to type next. */
export function summary(status: Status, checks: CheckResult[], merge: MergeAdvice = null, dashboard?: string): string {
  const { verified, budget, branch, base, tip, outcome, pullRequest: pull, trackers, following } = status;
  const judged = verified
    ? paint.green('verified')
    : verified === false
      ? paint.yellow('not verified')
      : 'not yet verified';
  const costs = Object.entries(budget.byRole).map(([role, usd]) => `${role} ${dollars(usd)}`);
  const facts = [
    tip !== base && branch !== '' && ['Branch', `${branch} ${paint.dim('·')} ${judged}`],
    pull !== undefined && ['Pull request', `${oneLine(pull.url)} ${paint.dim('·')} ${pull.state}`],
    ...(following ? followingFacts(following) : []),
    status.follows !== undefined && ['Round of', status.follows],
    trackers?.epic !== undefined && ['Epic', oneLine(trackers.epic)],
    ...(trackers?.problems ?? []).map((problem) => ['Out of date', paint.yellow(oneLine(problem))]),
    ...checks.map(({ command, ...result }, index) => [
      index === 0 ? 'Checks' : '',
      `${oneLine(command)} ${paint.dim('·')} ${(result.standing === 'passed' ? paint.green : paint.red)(describeResult(result))}`,
    ]),
    costs.length > 0 && ['Cost', costs.join(', ')],
    merge !== null && 'problem' in merge && ['Cannot merge', paint.yellow(oneLine(merge.problem))],
    ...nextSteps(status, merge).map((step, index) => [index === 0 ? 'Next' : '', step]),
  ].filter((row) => row !== false);
  return [
    board(status, { dashboard }),
    concernsView(status),
    ...status.cards.map((card) => cardView(status.id, card)),
    [outcome && safe(outcome), ...columns(facts.map(([label = '', value = '']) => [paint.bold(label), value]))]
      .filter(Boolean)
      .join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function listView(statuses: Status[]): string {
  const rows = statuses.map((status) => {
    const { id, tasks, budget, cards, goal } = status;
    const unconfirmed = budget.unconfirmedUsd > 0 ? ` (${dollars(budget.unconfirmedUsd)} unconfirmed)` : '';
    return [
      id,
      summarizeGaps(tasks) ? paint.yellow(`${shownState(status)}, with gaps`) : coloured(shownState(status)),
      `${tasks.filter((task) => task.state === 'landed').length}/${tasks.length}`,
      `${dollars(budget.spentUsd)} of ${dollars(budget.capUsd)}${unconfirmed}`,
      cards.length > 0 ? `${cards.length}` : '',
      oneLine(firstLine(goal, 50)),
    ];
  });
  const waits = statuses.flatMap((status) => (status.waitingFor ? `${status.id}: ${waitingLine(status)}` : []));
  const none = `No builds yet. Try \`${COMMAND} demo\`, or \`${COMMAND} run GOAL\`.`;
  return [table(['BUILD', 'STATE', 'LANDED', 'SPENT', 'CARDS', 'GOAL'], rows, none), ...waits.map(paint.yellow)].join(
    '\n',
  );
}

export function eventLine({ at, task, text, kind }: Pick<LogEntry, 'at' | 'text'> & Partial<LogEntry>): string {
  const body = `${task ? `${task} ` : ''}${kind === 'steer' ? 'Steered: ' : ''}${safe(text)}`;
  return `${paint.dim(at.toTimeString().slice(0, 8))} ${kind === 'budget-alert' ? paint.yellow(body) : body}`;
}

export function logView({ events, commands, transcripts }: BuildLog): string {
  const inFull = (message: Message) => safe(describeMessage(message, Number.POSITIVE_INFINITY));
  const runs = transcripts.map(({ id, messages }) => [paint.bold(`=== ${id}`), ...messages.map(inFull)].join('\n'));
  return [events.map(eventLine).join('\n'), ...loggedCommandViews(commands), ...runs].join('\n\n');
}

export function doctorView(checks: Diagnosis[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const marks = { untested: paint.dim('-'), warning: paint.yellow('!') };
  const line = ({ ok, caveat, name, detail }: Diagnosis) =>
    `${caveat ? marks[caveat] : ok ? paint.green('✓') : paint.red('✗')}  ${name.padEnd(width)}  ${indent(safe(detail), ' '.repeat(width + 5)).trimStart()}`;
  return checks.map(line).join('\n');
}

export const stackView = ({ temporal, databaseUrl, dashboard }: StackInfo): string =>
  columns([
    ...(dashboard ? [['Dashboard', dashboard]] : []),
    ['Temporal', `${temporal.address}, namespace ${temporal.namespace}`],
    ...(temporal.ui ? [['Web UI', temporal.ui]] : []),
    ['Postgres', databaseUrl.replace(/:[^:@/]+@/, ':***@')],
  ]).join('\n');
