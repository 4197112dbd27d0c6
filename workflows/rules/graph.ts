import type { TaskKind } from '../schemas/task.js';
import type { TaskState } from '../schemas/vocabulary.js';
import { isAllowed, overlaps } from './allowed-paths.js';

interface Node {
  id: string;
  dependsOn: string[];
}

interface Scheduled extends Node {
  files: readonly string[];
  state: TaskState;
}

/** These parts of a plan are workflow state, which holds them twice and must fit in one payload of 2 MB. */
const MAX_GRAPH_BYTES = 500_000;

/** What is wrong with a task graph, as sentences. Empty if it is sound. */
export function graphProblems(tasks: (Node & { title?: string; files?: string[] })[]): string[] {
  const problems: string[] = [];
  const json = JSON.stringify(tasks.map(({ id, title, files, dependsOn }) => [id, title, files, dependsOn]));
  if (new TextEncoder().encode(json).length > MAX_GRAPH_BYTES) {
    return [
      'Titles, files and dependencies are over the limit of 500 kB in all. Name folders or globs, not each file.',
    ];
  }
  // Ids name folders and refs, and some file systems ignore case.
  const seen = new Set<string>();
  for (const { id } of tasks) {
    if (seen.has(id.toLowerCase())) problems.push(`The id ${id} is used twice; give each task its own.`);
    seen.add(id.toLowerCase());
  }
  const ids = new Set(tasks.map(({ id }) => id));
  for (const { id, dependsOn } of tasks) {
    for (const unknown of dependsOn.filter((other) => !ids.has(other))) {
      problems.push(`${id} depends on ${unknown}, which is not a task.`);
    }
  }
  const cycle = problems.length === 0 ? findCycle(tasks) : null;
  if (cycle) problems.push(`The dependencies form a cycle: ${cycle.join(' → ')}. Remove one of them.`);
  return problems;
}

function findCycle(tasks: Node[]): string[] | null {
  const edges = new Map(tasks.map(({ id, dependsOn }) => [id, dependsOn]));
  const cleared = new Set<string>();
  const trail: string[] = [];
  const visit = (id: string): boolean => {
    if (cleared.has(id)) return false;
    const closes = trail.includes(id);
    trail.push(id);
    if (closes || edges.get(id)?.some(visit)) return true;
    cleared.add(id);
    trail.pop();
    return false;
  };
  return tasks.some(({ id }) => visit(id)) ? trail.slice(trail.indexOf(trail.at(-1) ?? '')) : null;
}

export const isUnfinished = ({ state }: { state: TaskState }): boolean =>
  state === 'pending' || state === 'running' || state === 'waiting';

export const hasLandedCode = (tasks: { state: TaskState; kind: TaskKind }[]): boolean =>
  tasks.some(({ state, kind }) => state === 'landed' && kind !== 'docs');

/** The pending tasks that can start now, in plan order. */
export function startable<T extends Scheduled>(tasks: T[], parallel: number): T[] {
  const landed = new Set(tasks.filter(({ state }) => state === 'landed').map(({ id }) => id));
  const busy = tasks.filter(({ state }) => state === 'running');
  const already = busy.length;
  for (const task of tasks) {
    if (busy.length >= parallel) break;
    const ready = task.state === 'pending' && task.dependsOn.every((id) => landed.has(id));
    if (ready && !busy.some((other) => overlaps(task.files, other.files))) busy.push(task);
  }
  return busy.slice(already);
}

/** The tasks that need `id`, directly or through others. */
export function dependentsOf<T extends Node>(tasks: T[], id: string): T[] {
  const needed = new Set([id]);
  for (const current of needed) {
    for (const task of tasks) if (task.dependsOn.includes(current)) needed.add(task.id);
  }
  return tasks.filter((task) => task.id !== id && needed.has(task.id));
}

/** Another unfinished task whose allowed paths include this path. */
export const ownerOf = <T extends Scheduled>(
  tasks: T[],
  path: string,
  except: string,
  holds = isAllowed,
): T | undefined => tasks.find((task) => task.id !== except && isUnfinished(task) && holds(task.files, path));
