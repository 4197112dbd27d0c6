import type { Status } from '../../workflows/schemas/status.js';
import { count, dollars, firstLine, truncate } from '../../workflows/schemas/vocabulary.js';
import { rowsOf } from '../learning/decision-log.js';
import { recurringIssues } from '../learning/items.js';
import { showFigure } from '../learning/metrics.js';
import { readStats } from '../learning/stats.js';
import type { Documents } from '../ledger/documents.js';
import type { LedgerStore } from '../ledger/store.js';
import { bullets, prose, section, table } from './markdown.js';
import { spotCheckLines } from './screenshots.js';
import { readLedgerStatus } from './status.js';

/** The engine's own run of the checks on the build's tip, if there has been one. */
export async function tipChecks(
  ledger: LedgerStore,
  { id, tip }: Status,
): Promise<Documents['tip-checks'] | undefined> {
  return (await ledger.content.all(id, 'tip-checks')).findLast(({ body }) => body.commit === tip)?.body;
}

export const COMPARED_TO_BASE = { passed: 'passed', 'old-failure': 'failed, as on the base', 'new-failure': 'failed' };

/** The latest round's verdict and summaries, and every round's findings. */
async function launchLines({ content }: LedgerStore, id: string, verdict?: string): Promise<string[]> {
  if (!verdict) return [];
  const judgements = (await content.all(id, 'judgement')).map(({ body }) => body);
  const latest = judgements.filter(({ round }) => round === judgements.at(-1)?.round);
  const findings = (await content.all(id, 'finding'))
    .map(({ body }) => body)
    .filter(({ source }) => source !== 'verifier');
  const fate = ({ id: name, severity, route }: (typeof findings)[number]) =>
    severity === 'minor' || latest.some((each) => each.findings.includes(name)) ? 'open' : `sent to the ${route}`;
  const rows = findings.map((each) => [each.id, each.severity, each.feature, each.description, fate(each)]);
  return [
    verdict,
    '',
    ...bullets(latest.map(({ source, summary }) => `${source}: ${summary}`)),
    '',
    ...table(['Finding', 'Severity', 'Feature', 'Description', 'Fate'], rows),
  ];
}

async function reviewLines(ledger: LedgerStore, build: string): Promise<string[]> {
  const { firstPassRate, reviewedTasks, escalated } = await readStats(ledger, { build });
  const recurring = (await recurringIssues(ledger, { build }, () => true)).filter(({ times }) => times > 1);
  return [
    `First-pass rate: ${showFigure('firstPassRate', firstPassRate)}, of ${count(reviewedTasks, 'reviewed task')}.`,
    `Recurring issues: ${recurring.map(({ description, times }) => `${truncate(description, 200)} (${times} times)`).join('; ') || 'none'}.`,
    `Escalations: ${escalated.map((id) => id.slice(build.length + 1)).join(', ') || 'none'}.`,
  ];
}

export interface Audience {
  /** The folder that screenshots are written to; empty if they lie beside the report. Without it they are left out. */
  pictures?: string;
  /** What to call the repository, for readers on other machines. */
  repo?: string;
}

/** A build's report, in Markdown. What was assumed comes first, since that is what a person most needs to check. */
export async function renderReport(ledger: LedgerStore, id: string, { pictures, repo }: Audience): Promise<string> {
  const { content, evidence } = ledger;
  const status = await readLedgerStatus(ledger, id);
  const { budget, tasks } = status;
  const events = await content.events(id);
  const noted = (...kinds: string[]) =>
    events.filter(({ kind }) => kinds.includes(kind)).map(({ task, text }) => (task ? `${task}: ${text}` : text));
  const intake = (await content.all(id, 'intake')).at(-1)?.body;
  const verification = (await content.all(id, 'verification')).at(-1)?.body;
  const checked = await tipChecks(ledger, status);
  const candidates = new Map((await content.all(id, 'candidate')).map(({ body }) => [body.task, body]));
  const landed = tasks.filter(({ state }) => state === 'landed');
  const reviews = await evidence.reviews(id);
  const decisions = await ledger.decisions.records(id);
  const verified = status.verified === null ? 'not judged' : status.verified ? 'yes' : 'no';

  const parts = [
    `# ${prose(firstLine(status.goal, 120))}`,
    section('Assumptions', bullets([...(intake?.assumptions ?? []), ...noted('assumption')])),
    section(
      'Result',
      bullets([
        `Build ${id} is ${status.state}. ${status.outcome ?? ''}`,
        ...(status.kind === 'design'
          ? [`Project: ${status.repo}`]
          : [
              `Verified: ${verified}`,
              `Branch: \`${status.branch}\` of ${repo ?? status.repo}, from ${status.base.slice(0, 7)} to ${status.tip.slice(0, 7)}`,
              ...(status.pullRequest && !repo ? [`Pull request: ${status.pullRequest.url}`] : []),
            ]),
      ]),
    ),
    section(
      'Goal',
      status.goal.includes('\n') || status.goal.length > 120
        ? truncate(status.goal, 4000)
            .split('\n')
            .map((line) => `> ${prose(line)}`)
        : [],
    ),
    section(
      'Gaps',
      bullets([
        ...tasks
          .filter(({ state, step }) => state === 'skipped' || (state === 'cancelled' && !step))
          .map((task) => `${task.id} was ${task.state}${task.step ? ` (${task.step})` : ''}: ${task.title}`),
        ...landed
          .filter((task) => task.reviews.at(-1)?.verdict === 'fail')
          .map((task) => `${task.id} was accepted by a person over the panel's objection.`),
        ...(status.verified === false ? noted('verified').slice(-1) : []),
      ]),
    ),
    section('Open cards', bullets(status.cards.map((card) => `${card.id} (${card.kind}): ${card.question}`))),
    section(
      'Checks',
      table(
        ['Command', 'Result', 'Exit code', 'Commit'],
        (checked?.checks ?? []).map((check) => [
          `\`${check.command}\``,
          COMPARED_TO_BASE[check.standing],
          `${check.exitCode ?? 'none'}`,
          status.tip,
        ]),
      ),
    ),
    section(
      'Verification',
      verification
        ? [prose(verification.evidence), '', ...bullets(verification.findings.map(({ description }) => description))]
        : [],
    ),
    section('Launch review', await launchLines(ledger, id, noted('launch').at(-1))),
    section('Spot checks', await spotCheckLines(ledger, id, pictures)),
    section('Quality targets', bullets(noted('quality'))),
    section(
      'Tasks',
      table(
        ['Task', 'Title', 'State', 'Attempts', 'Reviews', 'Commit'],
        tasks.map((task) => [
          ...[task.id, task.title, task.state, `${task.attempts}`],
          task.reviews.map(({ kind, verdict }) => `${kind} ${verdict}`).join(', '),
          task.commit?.slice(0, 7) ?? '',
        ]),
      ),
    ),
    section(
      'Worth a look',
      bullets([
        ...new Set([
          ...landed.flatMap((task) => (candidates.get(task.id)?.flags ?? []).map((flag) => `${task.id}: ${flag}`)),
          ...noted('widened', 'flaky', 'advisory-failed', 'warning', 'critique'),
          ...reviews.flatMap(({ task, issues }) =>
            issues
              .filter(({ severity }) => severity === 'minor')
              .map(({ description }) => `${task}, minor: ${description}`),
          ),
        ]),
      ]),
    ),
    section(
      'Decisions',
      bullets([
        ...rowsOf(decisions.filter(({ origin }) => origin !== 'repository')).map(
          (row) =>
            `${row.decision_id} (${row.decided_by}, ${row.status}): ${firstLine(row.decision, 200)} → ${truncate(row.chosen_approach, 400)}`,
        ),
        ...noted('conflict', 'ruling'),
      ]),
    ),
    section(
      'Changes to Nightyard itself',
      table(
        ['Task', 'Review', 'Adversary'],
        tasks.flatMap((task) => {
          const opposed = events.findLast((event) => event.kind === 'adversary' && event.task === task.id);
          return opposed ? [[`${task.id}: ${task.title}`, task.reviews.at(-1)?.verdict ?? 'none', opposed.text]] : [];
        }),
      ),
    ),
    section('Bugs seen on the way', bullets(noted('bug'))),
    section('Lessons', bullets(noted('lesson'))),
    section('Audits and cleanups', bullets(noted('audit', 'cleanup'))),
    section(
      'Disputes',
      bullets(
        (await evidence.disputes(id)).map(
          ({ task, implementer, panel }) => `${task}. The implementer: ${implementer} The panel: ${panel}`,
        ),
      ),
    ),
    section('Cost', [
      ...table(
        ['Role', 'Cost'],
        Object.entries(budget.byRole).map(([role, usd]) => [role, dollars(usd)]),
      ),
      '',
      `${dollars(budget.spentUsd)} of a ${dollars(budget.capUsd)} cap, for ${budget.tokens.toLocaleString('en')} tokens.` +
        (budget.unconfirmedUsd > 0
          ? ` ${dollars(budget.unconfirmedUsd)} of that is unconfirmed: the most that calls lost in flight can have cost.`
          : ''),
    ]),
    section('Reviews', bullets(await reviewLines(ledger, id))),
  ];
  return `${parts
    .filter(Boolean)
    .map((part) => part.trim())
    .join('\n\n')}\n`;
}
