import { patched, startChild } from '@temporalio/workflow';
import type { BuildRun } from '../control/build-run.js';
import { openCard } from '../control/cards.js';
import { cardFor } from '../control/halts.js';
import { childOptions } from '../control/roles.js';
import { catchBlocked, halted } from '../effects.js';
import { isAllowed, isAllowedAsGlob } from '../rules/allowed-paths.js';
import { approachCard, contradictionCard, decisionCard, disputeCard, questionCard, stuckCard } from '../rules/cards.js';
import { ownerOf } from '../rules/graph.js';
import { allowedPathsOf, describeStage, gateFailed, MAX_REWRITES, split } from '../rules/progress.js';
import { sharesVersion } from '../rules/shares.js';
import { factsOf, needsScaffold } from '../rules/task-kinds.js';
import { update } from '../rules/update.js';
import type { Halted } from '../schemas/agent.js';
import type { CardDraft } from '../schemas/card.js';
import type { LogEvent } from '../schemas/events.js';
import type { Stage, Task } from '../schemas/task.js';
import type { At, Driver, Execution } from './context.js';
import { land, removeWorkspace } from './land.js';
import type { task as taskWorkflow } from './task.js';

// The half of a task that runs in `build`: whatever needs the whole graph, the tip or a person.

type Next = Stage | Halted | CardDraft | 'finished' | 'requeue';

/** Runs a task until it lands or must wait. A waiting task holds no slot. */
export async function drive(run: BuildRun, execution: Execution, task: Task): Promise<void> {
  const { work: progress } = task;
  if (!progress) return;
  // Only the cap limits a task that is the only one able to run: a scaffold, or one that restarts over its share.
  const { policy, tasks, capNanos } = run.state;
  const withinShare = policy.shares && !needsScaffold(run.state) && task.starved !== sharesVersion(tasks, capNanos);
  // Shares are worked out from the ledger, which must know of every task that holds one.
  if (withinShare) {
    run.statusWriter.markChanged();
    run.statusWriter.markBarrier();
  }
  update(task, { state: 'running', starved: undefined });
  const log = (event: LogEvent) => run.log({ ...event, task: task.id });
  const driver = { run, execution, task, progress, buildRef: { ...run.buildRef, withinShare }, log };
  if (progress.briefs === 0) log({ kind: 'task-started', text: `Started: ${task.title}` });
  for (;;) {
    update(task, { step: describeStage(progress), files: allowedPathsOf(progress) });
    run.statusWriter.markChanged();
    const next = await catchBlocked(() => advance(driver));
    update(task, { attempts: progress.attempts, reviews: progress.reviews, files: allowedPathsOf(progress) });
    if (next === 'finished') return;
    if (next === 'requeue' || !('at' in next)) return park(run, task, next);
    progress.stage = next;
  }
}

function park(run: BuildRun, task: Task, reason: Halted | CardDraft | 'requeue'): void {
  const card = reason === 'requeue' ? undefined : 'halt' in reason ? cardFor(run, reason.halt) : openCard(run, reason);
  update(task, { state: card ? 'waiting' : 'pending', card: card?.id, step: card && `card ${card.id}` });
  run.statusWriter.markChanged();
}

async function advance(driver: Driver): Promise<Next> {
  const { run, execution, task, progress, log } = driver;
  const { stage } = progress;
  if (run.state.paused) return 'requeue';
  switch (stage.at) {
    case 'requeue':
      // A new brief may have new allowed paths, which the scheduler must compare with those of the running tasks.
      progress.stage = { at: 'start' };
      log({ kind: 'brief-rewritten', text: `The brief was rewritten (${progress.rewrites} of ${MAX_REWRITES}).` });
      return 'requeue';
    case 'moot':
      if (progress.answers) {
        update(task, { state: 'cancelled', step: 'answered with no change', work: undefined });
        log({ kind: 'task-moot', text: 'The implementer found that nothing needs to change.' });
        return 'finished';
      }
      update(task, { state: 'cancelled', step: 'another fix had solved it', work: undefined });
      log({ kind: 'task-moot', text: 'Nothing was left to do: another fix had already solved the problem.' });
      return 'finished';
    case 'drop':
      update(task, { state: 'cancelled', step: 'dropped', work: undefined });
      log({ kind: 'quality', text: `The round is dropped: ${stage.why}`, data: { target: run.state.large?.trying } });
      await removeWorkspace(driver);
      return 'finished';
    case 'split':
      split(run.state.tasks, task, progress, stage.subtasks);
      log({ kind: 'task-split', text: `Split into ${task.step}.` });
      await removeWorkspace(driver);
      return 'finished';
    case 'widen':
      return widen(driver, stage);
    case 'land':
      return land(driver, stage);
    case 'dispute':
      return disputeCard(task.id, stage.views);
    case 'contradiction':
      return contradictionCard(task.id, stage.text);
    case 'approach':
      return approachCard(task.id, stage.advice);
    case 'stuck':
      return stuckCard(task.id, stage.why);
    case 'question':
      return question(driver, stage);
    default:
      return execution.draining ? 'requeue' : runChild(driver);
  }
}

async function runChild({ run, execution, task, progress, buildRef, log }: Driver): Promise<Next> {
  await run.statusWriter.awaitBarrier();
  if (execution.draining) return 'requeue';
  const { tip, checksFrom, tasks, capNanos } = run.state;
  const version = sharesVersion(tasks, capNanos);
  const options = childOptions(run, task.id, ++task.children, task.title);
  const { large, scaffold } = factsOf(run.state);
  const input = { site: buildRef, work: progress, tip, checksFrom, scaffold, large };
  execution.children.add(options.workflowId);
  const child = await startChild<typeof taskWorkflow>('task', { ...options, args: [input] });
  const end = await child.result();
  execution.children.delete(options.workflowId);
  update(progress, end.work);
  if (end.halt?.why === 'share') {
    task.starved = version;
    log({ kind: 'share', text: 'It has spent its share of the cap, and waits for what the other tasks leave.' });
  }
  return end.halt ? halted(end.halt) : progress.stage;
}

function widen({ run, task, progress, log }: Driver, { paths, report, tree }: At<'widen'>): Stage {
  const holds = patched('literal-brackets') ? isAllowed : isAllowedAsGlob;
  const held = paths.flatMap((path) => {
    // A new project's first task runs alone, and may need any file for its scaffold.
    const holder = !needsScaffold(run.state) && ownerOf(run.state.tasks, path, task.id, holds);
    return holder ? [`${path} (held by ${holder.id})`] : [];
  });
  if (held.length > 0) {
    const text = `These files are outside your allowed paths and belong to other tasks: ${held.join(', ')}.`;
    log({ kind: 'gate-failed', text });
    return gateFailed(progress, { text: `${text} Undo those changes and submit again.` }, run.state.policy.unattended);
  }
  progress.widened.push(...paths);
  log({ kind: 'widened', text: `The task may now also change ${paths.join(', ')}.`, data: { paths } });
  return { at: 'gates', report, tree };
}

function question({ run, progress, log }: Driver, { question: asked, options }: At<'question'>): Next {
  const task = progress.outline.id;
  const [recommended] = options;
  if (options.length < 2) return questionCard(task, asked);
  if (!run.state.policy.unattended) return decisionCard(task, asked, options);
  log({ kind: 'assumption', text: `${asked} Chosen without asking: ${recommended}` });
  // It counts as a failed gate, so that an implementer cannot keep asking for ever.
  const notice = { text: `Nobody is there to ask. Go with the option that you put first: ${recommended}` };
  return gateFailed(progress, notice, true);
}
