import type { BuildRun } from '../control/build-run.js';
import { newTask } from '../rules/work.js';
import type { Finding } from '../schemas/agent.js';
import type { Task, Work } from '../schemas/task.js';

/** Grows the graph by a task that mends something. One that names no files starts from those of the landed tasks. */
export function addFix(run: BuildRun, finding: Finding, merge?: Work['merge']): Task {
  const { tasks } = run.state;
  let id = `F${run.next('fix')}`;
  while (tasks.some((task) => task.id.toUpperCase() === id)) id = `F${run.next('fix')}`;

  const touched = new Set(tasks.filter(({ state }) => state === 'landed').flatMap(({ files }) => files));
  const files = [finding.files, [...touched]].find((paths) => paths.length > 0) ?? ['**'];
  const task = newTask(
    { ...finding, id, files, dependsOn: [], tier: 'standard', risk: [] },
    { merge, foundAt: run.state.tip },
  );
  tasks.push(task);
  run.state.verified = null;
  run.journal.note('task-added', `Added: ${finding.title}`, id);
  return task;
}
