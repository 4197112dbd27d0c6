import type { BuildRun } from '../control/build-run.js';
import { overlaps } from '../rules/allowed-paths.js';
import { newTask } from '../rules/progress.js';
import type { Origin } from '../rules/task-kinds.js';
import type { Task, TaskProgress } from '../schemas/task.js';
import type { Finding } from '../schemas/task-summary.js';

/** Adds a task to the graph. If it names no files, it is allowed the paths of the tasks that have landed. */
export function addTask(run: BuildRun, prefix: string, { title, files: named, spec }: Finding, origin: Origin): Task {
  const { tasks } = run.state;
  const series = prefix === 'F' ? 'fix' : prefix;
  let id = `${prefix}${run.nextNumber(series)}`;
  while (tasks.some((task) => task.id.toUpperCase() === id.toUpperCase())) id = `${prefix}${run.nextNumber(series)}`;

  const landed = tasks.filter(({ state, kind }) => state === 'landed' && kind !== 'docs');
  const touched = new Set(landed.flatMap(({ files }) => files));
  const files = [named, [...touched]].find((paths) => paths.length > 0) ?? ['**'];
  const task = newTask({ id, title, files, spec, dependsOn: [], tier: 'standard', risk: [] }, origin);
  tasks.push(task);
  run.state.verified = null;
  run.log({ kind: 'task-added', text: `Added: ${title}`, task: id });
  return task;
}

export const addFix = (run: BuildRun, finding: Finding, merge?: TaskProgress['merge']): Task =>
  addTask(run, 'F', finding, { merge, foundAt: run.state.tip });

export const skippedTasks = ({ state }: BuildRun): Task[] => state.tasks.filter((task) => task.state === 'skipped');

/** What a person chose to skip must not come back, so a finding that may be about it is only reported. */
export const mayBeSkipped = (run: BuildRun, { files }: Finding): boolean =>
  skippedTasks(run).some(
    (task) => task.kind !== 'docs' && task.kind !== 'round' && (files.length === 0 || overlaps(files, task.files)),
  );
