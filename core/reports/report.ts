import { describeHeading } from '../../workflows/rules/heading.js';
import type { EventKind } from '../../workflows/schemas/events.js';
import type { Status } from '../../workflows/schemas/status.js';
import { count, dollars, firstLine, hasEnded, truncate } from '../../workflows/schemas/vocabulary.js';
import { rowsOf } from '../learning/decision-log.js';
import { recurringIssues } from '../learning/items.js';
import { showFigure } from '../learning/metrics.js';
import { readStats } from '../learning/stats.js';
import type { CheckResult, Documents } from '../ledger/documents.js';
import type { EventRecord } from '../ledger/events.js';
import type { LedgerStore } from '../ledger/store.js';
import { readAssumptions, readMinorIssues, readUnreadGuidance } from './evidence.js';
import { bullets, prose, section, table } from './markdown.js';
import { proofDetails, proofHeadline } from './proof.js';
import { browserCheckLines } from './screenshots.js';
import { readLedgerStatus } from './status.js';

const COMPARED_TO_BASE = { passed: 'passed', 'old-failure': 'failed, as on the base', 'new-failure': 'failed' };

export const describeResult = ({ standing, passedLimit }: Pick<CheckResult, 'standing' | 'passedLimit'>): string =>
  passedLimit ? `stopped at its limit on ${passedLimit.kind}` : COMPARED_TO_BASE[standing];

/** Nightyard's own run of the checks on the build's tip, if there has been one. */
export const tipChecks = async (ledger: LedgerStore, { id, tip }: Status) =>
  (await ledger.content.all(id, 'tip-checks')).findLast(({ body }) => body.commit === tip)?.body;

export interface Audience {
  /** The folder that screenshots are written to; empty if they lie beside the report. Without it they are left out. */
  pictures?: string;
  /** What to call the repository, for readers on other machines. */
  repo?: string;
}

/** What the sections are written from. */
interface Sources extends Audience {
  ledger: LedgerStore;
  status: Status;
  events: EventRecord[];
}

/** The sections that follow the proof's sentence, in order. Assumptions come first, because a person most needs to check those. */
const SECTIONS: Record<string, (sources: Sources) => string[] | Promise<string[]>> = {
  Assumptions: async ({ ledger, status }) => bullets(await readAssumptions(ledger, status.id)),
  Result: result,
  'Following the pull request': following,
  Goal: longGoal,
  Gaps: gaps,
  'Open cards': ({ status }) => bullets(status.cards.map((card) => `${card.id} (${card.kind}): ${card.question}`)),
  Proof: proof,
  Checks: checks,
  Verification: verification,
  'Launch review': launchReview,
  'Browser checks': ({ ledger, status, pictures }) => browserCheckLines(ledger, status.id, pictures),
  'Quality targets': (sources) => bullets(logged(sources, 'quality')),
  Tasks: tasks,
  'Worth a look': worthALook,
  Decisions: decisions,
  'Changes to Nightyard itself': adversarialReviews,
  'Other bugs found': (sources) => bullets(logged(sources, 'bug')),
  Lessons: (sources) => bullets(logged(sources, 'lesson')),
  'Audits and cleanups': (sources) => bullets(logged(sources, 'audit', 'cleanup')),
  Disputes: disputes,
  Cost: cost,
  Reviews: reviewFigures,
};

/** Renders a build's report in Markdown. A section that has nothing to say is left out. */
export async function renderReport(ledger: LedgerStore, id: string, audience: Audience): Promise<string> {
  const status = await readLedgerStatus(ledger, id);
  const sources = { ...audience, ledger, status, events: await ledger.content.events(id) };
  const parts = [`# ${prose(firstLine(status.goal, 120))}`.trim(), status.proof && proofHeadline(status.proof)];
  for (const [title, lines] of Object.entries(SECTIONS)) parts.push(section(title, await lines(sources)).trim());
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

const logged = ({ events }: Sources, ...kinds: EventKind[]) =>
  events.filter(({ kind }) => kinds.includes(kind)).map(({ task, text }) => (task ? `${task}: ${text}` : text));

const readAll = async <K extends keyof Documents>({ ledger, status }: Sources, kind: K) =>
  (await ledger.content.all(status.id, kind)).map(({ body }) => body);

const landedTasks = ({ status }: Sources) => status.tasks.filter(({ state }) => state === 'landed');

function result({ status, repo }: Sources) {
  const { id, state, tasks, outcome = '', verified, branch, base, tip, pullRequest, agent } = status;
  const summary = `Build ${id} is ${describeHeading({ state, tasks })}. ${outcome}`;
  if (status.kind === 'design') return bullets([summary, `Project: ${status.repo}`]);
  return bullets([
    summary,
    `Verified: ${verified === null ? 'not judged' : verified ? 'yes' : 'no'}`,
    `Branch: \`${branch}\` of ${repo ?? status.repo}, from ${base.slice(0, 7)} to ${tip.slice(0, 7)}`,
    ...(agent ? [`Implementer: the outside agent ${agent}`] : []),
    ...(pullRequest && !repo ? [`Pull request: ${pullRequest.url}`] : []),
  ]);
}

/** A pull request's text is rewritten whenever the report changes, so it gets only what seldom does. */
function following({ status, repo }: Sources) {
  if (!status.following) return [];
  const { state, reason, rounds, leftAlone, spentUsd, capUsd } = status.following;
  return bullets([
    repo && state !== 'stopped' ? 'Nightyard answers failing checks, conflicts and the comments of the team.' : reason,
    ...rounds.map((round) => `${round.id}, for ${round.about}${repo ? '' : `, is ${round.state}`}.`),
    ...leftAlone.map((name) => `The check "${name}" fails on the base branch too, and is left alone.`),
    ...(repo ? [] : [`With its rounds, the build has spent ${dollars(spentUsd)} of ${dollars(capUsd)}.`]),
  ]);
}

/** A short goal is already the report's title. */
function longGoal({ status: { goal } }: Sources) {
  const lines = truncate(goal, 4000).split('\n');
  return goal.includes('\n') || goal.length > 120 ? lines.map((line) => `> ${prose(line)}`) : [];
}

async function gaps(sources: Sources) {
  const { id, state, gaps: ofTasks = [], verified } = sources.status;
  return bullets([
    ...ofTasks,
    ...(verified === false ? logged(sources, 'verified').slice(-1) : []),
    ...(hasEnded(state) ? await readUnreadGuidance(sources.ledger, id) : []),
  ]);
}

/** A tracker limits the length of a text, so a report that is written for one cuts every long list short. */
function proof({ status, repo }: Sources) {
  return status.proof ? [proofDetails(status.proof, { build: status, listsAllConcerns: !repo })] : [];
}

async function checks({ ledger, status }: Sources) {
  const rows = (await tipChecks(ledger, status))?.checks.map(({ command, exitCode, ...result }) => [
    `\`${command}\``,
    describeResult(result),
    `${exitCode ?? 'none'}`,
    status.tip,
  ]);
  return table(['Command', 'Result', 'Exit code', 'Commit'], rows ?? []);
}

async function verification(sources: Sources) {
  const last = (await readAll(sources, 'verification')).at(-1);
  return last ? [prose(last.evidence), '', ...bullets(last.findings.map(({ description }) => description))] : [];
}

/** Shows the latest round's verdict and summaries, and every round's findings. */
async function launchReview(sources: Sources) {
  const verdict = logged(sources, 'launch').at(-1);
  if (!verdict) return [];
  const judgements = await readAll(sources, 'judgement');
  const latest = judgements.filter(({ round }) => round === judgements.at(-1)?.round);
  const findings = (await readAll(sources, 'finding')).filter(({ source }) => source !== 'verifier');
  const rows = findings.map(({ id, severity, feature, description, route }) => {
    const isOpen = severity === 'minor' || latest.some((each) => each.findings.includes(id));
    return [id, severity, feature, description, isOpen ? 'open' : `sent to the ${route}`];
  });
  const summaries = bullets(latest.map(({ source, summary }) => `${source}: ${summary}`));
  return [verdict, '', ...summaries, '', ...table(['Finding', 'Severity', 'Feature', 'Description', 'Status'], rows)];
}

function tasks({ status }: Sources) {
  const rows = status.tasks.map(({ id, title, state, attempts, reviews, commit }) => {
    const verdicts = reviews.map(({ kind, verdict }) => `${kind} ${verdict}`).join(', ');
    return [id, title, state, `${attempts}`, verdicts, commit?.slice(0, 7) ?? ''];
  });
  return table(['Task', 'Title', 'State', 'Attempts', 'Reviews', 'Commit'], rows);
}

async function worthALook(sources: Sources) {
  const flagsByTask = new Map((await readAll(sources, 'candidate')).map(({ task, flags }) => [task, flags]));
  const flags = landedTasks(sources).flatMap(({ id }) => (flagsByTask.get(id) ?? []).map((flag) => `${id}: ${flag}`));
  const warnings = logged(sources, 'widened', 'flaky', 'advisory-failed', 'warning', 'critique');
  const minorIssues = (await readMinorIssues(sources.ledger, sources.status.id)).map((issue) => `Minor, in ${issue}`);
  return bullets([...new Set([...flags, ...warnings, ...minorIssues])]);
}

async function decisions(sources: Sources) {
  const log = await sources.ledger.decisions.records(sources.status.id);
  const made = rowsOf(log.filter(({ origin }) => origin !== 'repository')).map(
    ({ decision_id, decided_by, status, decision, chosen_approach }) =>
      `${decision_id} (${decided_by}, ${status}): ${firstLine(decision, 200)} → ${truncate(chosen_approach, 400)}`,
  );
  return bullets([...made, ...logged(sources, 'conflict', 'ruling')]);
}

function adversarialReviews({ status, events }: Sources) {
  const rows = status.tasks.flatMap(({ id, title, reviews }) => {
    const adversary = events.findLast(({ kind, task }) => kind === 'adversary' && task === id);
    return adversary ? [[`${id}: ${title}`, reviews.at(-1)?.verdict ?? 'none', adversary.text]] : [];
  });
  return table(['Task', 'Review', 'Adversary'], rows);
}

async function disputes({ ledger, status }: Sources) {
  const all = await ledger.evidence.disputes(status.id);
  return bullets(all.map((each) => `${each.task}. The implementer: ${each.implementer} The panel: ${each.panel}`));
}

function cost({ status }: Sources) {
  const { byRole, spentUsd, capUsd, tokens, unconfirmedUsd } = status.budget;
  const rows = Object.entries(byRole).map(([role, usd]) => [role, dollars(usd)]);
  const total = `${dollars(spentUsd)} of a ${dollars(capUsd)} cap, for ${tokens.toLocaleString('en')} tokens.`;
  const unconfirmed = ` ${dollars(unconfirmedUsd)} of that is unconfirmed: some model calls got no complete reply, so each is counted at the most that it can have cost.`;
  return [...table(['Role', 'Cost'], rows), '', unconfirmedUsd > 0 ? total + unconfirmed : total];
}

async function reviewFigures({ ledger, status: { id: build } }: Sources) {
  const { firstPassRate, reviewedTasks, escalated } = await readStats(ledger, { build });
  const recurring = (await recurringIssues(ledger, { build }, () => true)).filter(({ times }) => times > 1);
  return bullets([
    `First-pass rate: ${showFigure('firstPassRate', firstPassRate)}, of ${count(reviewedTasks, 'reviewed task')}.`,
    `Recurring issues: ${recurring.map(({ description, times }) => `${truncate(description, 200)} (${times} times)`).join('; ') || 'none'}.`,
    `Escalations: ${escalated.map((id) => id.slice(build.length + 1)).join(', ') || 'none'}.`,
  ]);
}
