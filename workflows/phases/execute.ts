import { getExternalWorkflowHandle } from '@temporalio/workflow';
import { isAtCap } from '../control/budget.js';
import type { BuildRun, Fiber } from '../control/build-run.js';
import { historyIsLong } from '../effects.js';
import { isUnfinished, startable } from '../rules/graph.js';
import { withinTheirShares } from '../rules/shares.js';
import { needsScaffold } from '../rules/task-kinds.js';
import { recallSignal } from '../schemas/messages.js';
import type { Task } from '../schemas/task.js';
import type { Phase } from '../schemas/vocabulary.js';
import { answeredTasks, takeAnswer } from '../task/answers.js';
import type { Execution } from '../task/context.js';
import { drive } from '../task/drive.js';

export async function execute(run: BuildRun): Promise<Phase> {
  const { tasks, large } = run.state;
  await runTasks(run, tasks, { mayContinueAsNew: true });
  if (tasks.some(isUnfinished)) return 'execute';
  return large ? 'quality' : 'verify';
}

/** Starts each task as soon as it can run. With `mayContinueAsNew` it returns early once the history is long. */
export async function runTasks(run: BuildRun, tasks: Task[], { mayContinueAsNew }: { mayContinueAsNew: boolean }) {
  const execution: Execution = { landing: false, publishing: false, draining: false, children: new Set() };
  const drivers = new Set<Fiber>();
  const mustDrain = () => mayContinueAsNew && !execution.draining && historyIsLong(run.buildRef) && drivers.size > 0;
  try {
    do {
      for (const { task, card } of answeredTasks(run)) takeAnswer(run, task, card);
      for (const task of nextTasks(run, execution, tasks)) drivers.add(run.spawn(() => drive(run, execution, task)));
      if (!tasks.some(isUnfinished) && drivers.size === 0) break;
      await run.waitUntil(
        () =>
          [...drivers].some(({ finished }) => finished) ||
          answeredTasks(run).length + nextTasks(run, execution, tasks).length > 0 ||
          mustDrain(),
      );
      if (mustDrain()) await recallChildren(execution);
      for (const driver of [...drivers].filter(({ finished }) => finished)) {
        drivers.delete(driver);
        await driver.result;
      }
    } while (!(execution.draining && drivers.size === 0));
  } catch (error) {
    await run.stop(drivers);
    throw error;
  }
}

function nextTasks(run: BuildRun, execution: Execution, tasks: Task[]): Task[] {
  const { policy, paused, capNanos } = run.state;
  if (paused || execution.draining) return [];
  // All else in a new project builds on its first task, so nothing starts while that one runs or waits.
  if (needsScaffold(run.state) && tasks.some(({ state }) => state === 'waiting')) return [];
  const ready = startable(
    policy.shares ? withinTheirShares(tasks, capNanos) : tasks,
    needsScaffold(run.state) ? 1 : policy.parallel,
  );
  // Landing costs nothing, so it goes on at the cap.
  return isAtCap(run) ? ready.filter(({ work: progress }) => progress?.stage.at === 'land') : ready;
}

/** Children do not survive continue-as-new, so they are asked to hand their work back first. */
async function recallChildren(execution: Execution): Promise<void> {
  execution.draining = true;
  // A child that has just finished cannot be signalled, and need not be.
  await Promise.allSettled([...execution.children].map((id) => getExternalWorkflowHandle(id).signal(recallSignal)));
}
