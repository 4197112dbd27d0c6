import { startChild } from '@temporalio/workflow';
import type { BuildRun } from '../control/build-run.js';
import { openCard } from '../control/cards.js';
import { cardFor } from '../control/halts.js';
import { childOptions } from '../control/roles.js';
import { catchTrouble, halted } from '../effects.js';
import { approachCard, blockedCard, contradictionCard, decisionCard, disputeCard, stuckCard } from '../rules/cards.js';
import { hasLandedCode, holderOf } from '../rules/graph.js';
import { describeStage, gateFailed, MAX_REWRITES, partitionOf, split } from '../rules/progress.js';
import { stampOf } from '../rules/shares.js';
import type { Halted } from '../schemas/agent.js';
import type { CardDraft } from '../schemas/card.js';
import type { Site } from '../schemas/state.js';
import type { Stage, Task, Work } from '../schemas/task.js';
import type { At } from './context.js';
import { clearUp, land } from './land.js';
import type { task as taskWorkflow } from './task.js';

// The half of a task that runs in `build`: whatever needs the whole graph, the tip or a person.

/** What the tasks of one execute phase share. */
export interface Execution {
  landing: boolean;
  draining: boolean;
  children: Set<string>;
}

type Next = Stage | Halted | CardDraft | 'finished' | 'requeue';

export const needsScaffold = ({ state }: BuildRun): boolean => state.policy.newProject && !hasLandedCode(state.tasks);

/** Runs a task until it lands or must wait. A waiting task holds no slot. */
export async function drive(run: BuildRun, execution: Execution, task: Task): Promise<void> {
  const { work } = task;
  if (!work) return;
  // A scaffold, or a task that starts although its share has not grown, is all that can move, so only the cap holds it.
  const { policy, tasks, capNanos } = run.state;
  const withinShare = policy.shares && !needsScaffold(run) && task.starved !== stampOf(tasks, capNanos);
  // Shares are worked out from the ledger, which must know of every task that holds one.
  if (withinShare) {
    run.journal.touch();
    run.journal.bind();
  }
  Object.assign(task, { state: 'running', starved: undefined });
  const site = { ...run.site, withinShare };
  if (work.briefs === 0) run.journal.note('task-started', `Started: ${task.title}`, task.id);
  for (;;) {
    Object.assign(task, { step: describeStage(work), files: partitionOf(work) });
    run.journal.touch();
    const next = await catchTrouble(() => advance(run, execution, task, work, site));
    Object.assign(task, { attempts: work.attempts, reviews: work.reviews, files: partitionOf(work) });
    if (next === 'finished') return;
    if (next === 'requeue' || !('at' in next)) return park(run, task, next);
    work.stage = next;
  }
}

function park(run: BuildRun, task: Task, reason: Halted | CardDraft | 'requeue'): void {
  const card = reason === 'requeue' ? undefined : 'halt' in reason ? cardFor(run, reason.halt) : openCard(run, reason);
  Object.assign(task, { state: card ? 'waiting' : 'pending', card: card?.id, step: card && `card ${card.id}` });
  run.journal.touch();
}

async function advance(run: BuildRun, execution: Execution, task: Task, work: Work, site: Site): Promise<Next> {
  const { stage } = work;
  if (run.state.paused) return 'requeue';
  switch (stage.at) {
    case 'requeue':
      // A new brief may have a new partition, so it queues again.
      work.stage = { at: 'start' };
      run.journal.note('brief-rewritten', `The brief was rewritten (${work.rewrites} of ${MAX_REWRITES}).`, task.id);
      return 'requeue';
    case 'moot':
      Object.assign(task, { state: 'cancelled', step: 'another fix had mended it', work: undefined });
      run.journal.note('task-moot', 'Nothing was left to do: another fix had mended it.', task.id);
      return 'finished';
    case 'drop':
      Object.assign(task, { state: 'cancelled', step: 'dropped', work: undefined });
      run.journal.note('quality', `The round is dropped: ${stage.why}`, task.id);
      await clearUp(run, work);
      return 'finished';
    case 'split':
      split(run.state.tasks, task, work, stage.subtasks);
      run.journal.note('task-split', `Split into ${task.step}.`, task.id);
      await clearUp(run, work);
      return 'finished';
    case 'widen':
      return widen(run, work, stage);
    case 'land':
      return land(run, execution, task, work, stage);
    case 'dispute':
      return disputeCard(task.id, stage.views);
    case 'contradiction':
      return contradictionCard(task.id, stage.text);
    case 'approach':
      return approachCard(task.id, stage.advice);
    case 'stuck':
      return stuckCard(task.id, stage.why);
    case 'question':
      return question(run, work, stage);
    default:
      return execution.draining ? 'requeue' : runChild(run, execution, task, work, site);
  }
}

async function runChild(run: BuildRun, execution: Execution, task: Task, work: Work, site: Site): Promise<Next> {
  await run.journal.bound();
  if (execution.draining) return 'requeue';
  const { tip, checksFrom, large, tasks, capNanos } = run.state;
  const stamp = stampOf(tasks, capNanos);
  const options = childOptions(run, task.id, ++task.children, task.title);
  const input = { site, work, tip, checksFrom, scaffold: needsScaffold(run), large: large !== undefined };
  execution.children.add(options.workflowId);
  const child = await startChild<typeof taskWorkflow>('task', { ...options, args: [input] });
  const end = await child.result();
  execution.children.delete(options.workflowId);
  Object.assign(work, end.work);
  if (end.halt?.why === 'share') {
    task.starved = stamp;
    run.journal.note('share', 'It has spent its share of the cap, and waits for what the other tasks leave.', task.id);
  }
  return end.halt ? halted(end.halt) : work.stage;
}

function widen(run: BuildRun, work: Work, { paths, report, tree }: At<'widen'>): Stage {
  const { id } = work.outline;
  const held = paths.flatMap((path) => {
    // A new project's first task runs alone, and may need any file for its scaffold.
    const holder = !needsScaffold(run) && holderOf(run.state.tasks, path, id);
    return holder ? [`${path} (held by ${holder.id})`] : [];
  });
  if (held.length > 0) {
    const text = `These files are outside your partition and belong to other tasks: ${held.join(', ')}.`;
    run.journal.note('gate-failed', text, id);
    return gateFailed(work, { text: `${text} Undo those changes and submit again.` }, run.state.policy.unattended);
  }
  work.widened.push(...paths);
  run.journal.note('widened', `The partition was widened to ${paths.join(', ')}.`, id);
  return { at: 'gates', report, tree };
}

function question(run: BuildRun, work: Work, { question: asked, options }: At<'question'>): Next {
  const task = work.outline.id;
  const [recommended] = options;
  if (options.length < 2) return { ...blockedCard(`${task} is blocked: ${asked}`), task };
  if (!run.state.policy.unattended) return decisionCard(task, asked, options);
  run.journal.note('assumption', `${asked} Chosen without asking: ${recommended}`, task);
  // It counts as a round, so that an implementer that only ever asks comes to an end.
  const notice = { text: `Nobody is there to ask. Go with the option that you put first: ${recommended}` };
  return gateFailed(work, notice, true);
}
