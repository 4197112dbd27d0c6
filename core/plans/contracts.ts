import { stringify } from 'yaml';
import { isAllowed } from '../../workflows/rules/allowed-paths.js';
import type { PlannedTask } from '../../workflows/schemas/plan.js';
import { SHAPES, STATES, type Surface } from '../../workflows/schemas/surface.js';
import { isSurface, reachedBy } from '../ecosystems/ui-paths.js';
import type { TaskSpec } from '../ledger/documents.js';

const MAX_PLAIN_OPTIONS = 7;

/** The table that the planner is shown, and held to. */
export const describeShapes = (): string =>
  Object.entries(SHAPES)
    .map(([shape, { controls, renderer }]) => `- ${shape}: ${controls.join(' or ') || 'none'}; ${renderer}`)
    .join('\n');

function datumFaults({ name, shape, options, control, renderer }: Surface['data'][number]): string[] {
  const wanted: { controls: string[]; renderer: string } = SHAPES[shape];
  if (shape === 'choice' && options === undefined) return [`Say how many options "${name}" has.`];
  const controls = (options ?? 0) > MAX_PLAIN_OPTIONS && shape === 'choice' ? ['searchable-select'] : wanted.controls;
  return [
    ...([...controls, 'none'].includes(control)
      ? []
      : [`"${name}" is ${shape}, so its control is ${[...controls, 'none'].join(' or ')}.`]),
    ...(renderer === wanted.renderer ? [] : [`"${name}" is ${shape}, so its renderer is ${wanted.renderer}.`]),
  ];
}

function surfaceFaults(
  { surface, file, route, data, states, absentStates }: Surface,
  allowedPaths: string[],
): string[] {
  const missing = STATES.filter((name) => !absentStates.includes(name) && !states.some(({ state }) => state === name));
  return [
    ...(isAllowed(allowedPaths, file) ? [] : [`${file} is not among the task's files.`]),
    ...(missing.length > 0 ? [`Describe these states, or list them in absentStates: ${missing.join(', ')}.`] : []),
    ...(!route && states.some(({ steps, expect }) => steps?.length || expect)
      ? ['Steps and expect need a route.']
      : []),
    ...data.flatMap(datumFaults),
  ].map((fault) => `Surface "${surface}": ${fault}`);
}

/** What keeps a planner's tasks from having a sound contract for each surface that they change. `files` are the repository's. */
export function contractFaults(tasks: PlannedTask[], files: string[]): string[] {
  return tasks.flatMap(({ id, files: allowedPaths, surfaces = [], copyOnly }) => {
    // A folder or a glob does not say which of its files will change, so one contract within it will do.
    const isBare = (entry: string) => !surfaces.some(({ file }) => isAllowed([entry], file));
    const bare = copyOnly
      ? []
      : allowedPaths.filter((entry) => isBare(entry) && reachedBy([entry], files, isSurface).length > 0);
    const fix = 'Give one in surfaces, set copyOnly if only its wording changes, or leave it out of files.';
    return [
      ...bare.map(
        (entry) => `${entry} is or holds a surface of the interface, and has no input/output contract. ${fix}`,
      ),
      ...surfaces.flatMap((each) => surfaceFaults(each, allowedPaths)),
    ].map((fault) => `${id}: ${fault}`);
  });
}

export const describeContracts = ({ surfaces = [] }: TaskSpec): string =>
  surfaces.length > 0
    ? stringify(
        surfaces.map(({ absentStates: _, ...rest }) => rest),
        { lineWidth: 0 },
      )
    : '';

/** The plan's requirements that code cannot check, so that a model must judge them against the diff. */
export const subjectiveClaims = ({ fixed = [], surfaces = [] }: Pick<TaskSpec, 'fixed' | 'surfaces'>): string[] => [
  ...fixed.flatMap(({ aspect, element, value }) =>
    aspect === 'tone' || aspect === 'empty-state' ? `${aspect} of ${element}: ${value}` : [],
  ),
  ...surfaces.flatMap(({ surface, states }) =>
    states.flatMap(({ state, shows }) =>
      state === 'empty' || state === 'no-results' ? `${state} state of ${surface}: ${shows}` : [],
    ),
  ),
];

/** The same contract, in which these states are described and no longer played. `route` stands for all of it. */
export const withoutSteps = (surface: Surface, names: string[]): Surface => ({
  ...surface,
  route: names.includes('route') ? undefined : surface.route,
  states: surface.states.map((each) => (names.includes(each.state) ? { state: each.state, shows: each.shows } : each)),
});
