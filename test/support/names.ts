import { eventsOf, firstValue } from './fixtures.js';

/** Reduces a name to its format: `A/land-2-0a1b2c3d` becomes `<task>/land-<n>-<hash>`. */
const formatOf = (name, tasks) =>
  name
    .replace(new RegExp(`(?<=^|^task-|/)(${tasks})(?=/|\\.\\d+$)`, 'g'), '<task>')
    .replace(/\b[0-9a-f]{8,}\b/g, '<hash>')
    .replace(/\d+/g, '<n>');

/**
 * Lists the formats of the step ids, workspace names and agent ids in what `playScenarios` returned. The step ids come
 * from the ledger too, since some activities make their own.
 */
export function formatsOf(played) {
  const inputs = played
    .flatMap(({ histories }) => histories)
    .flatMap((history) => eventsOf(history, 'activityTaskScheduled'))
    .flatMap(({ input }) => firstValue(input) ?? []);
  const tasks = [...new Set(inputs.flatMap(({ task, agent }) => task ?? agent?.task ?? []))].join('|');
  const names = {
    agent: inputs.map(({ agent }) => agent?.id),
    step: [...inputs.map(({ step }) => step), ...played.flatMap(({ steps }) => steps)],
    workspace: inputs.flatMap(({ workspace, workspaces = [], agent }) => [workspace, ...workspaces, agent?.workspace]),
  };
  const lines = Object.entries(names).flatMap(([kind, list]) =>
    list.filter(Boolean).map((name) => `${kind} ${formatOf(name, tasks)}`),
  );
  return [...new Set(lines)].sort();
}
