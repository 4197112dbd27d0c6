import { withoutSteps } from '../../../core/plans/contracts.js';
import { describeFixed, describeSource, storeTask } from '../../../core/plans/tasks.js';
import { isAllowed, isInside } from '../../../workflows/rules/allowed-paths.js';
import { graphProblems } from '../../../workflows/rules/graph.js';
import type { ImplementerResult } from '../../../workflows/schemas/results.js';
import type { TaskSummary } from '../../../workflows/schemas/task-summary.js';
import type { Ref } from '../../../workflows/schemas/vocabulary.js';
import type { SubmitContext } from '../../runtime/submit-context.js';
import { rejectIfAny } from '../role.js';

/**
 * Checks a split and stores its sub-tasks. A split must not be a way to shed a criterion, so the last sub-task takes
 * any that none has, with the parent's quotes and fixed points, and then comes after all the others.
 */
export async function storeSubtasks(
  { subtasks = [] }: ImplementerResult,
  ref: Ref,
  context: SubmitContext<'implementer'>,
): Promise<TaskSummary[]> {
  const { build } = context;
  const { task: parent } = await context.assignment();
  const spec = await build.read('spec', parent.spec);
  const { brief: _, acceptance, fixed = [], quotes = [], check, surfaces = [], changesBehaviour, ...inherited } = spec;
  rejectIfAny([
    ...(subtasks.length < 2 ? ['A split needs at least two subtasks.'] : []),
    ...graphProblems(subtasks),
    ...subtasks.flatMap(({ id, files }) =>
      files
        .filter((pattern) => !isInside(parent.files, pattern))
        .map((pattern) => `${pattern} of ${id} is outside your allowed paths (${parent.files.join(', ')}).`),
    ),
  ]);

  const unclaimed = acceptance.filter((criterion) => !subtasks.some((each) => each.acceptance.includes(criterion)));
  const last = subtasks.findLast(({ id }) => !subtasks.some(({ dependsOn }) => dependsOn.includes(id)));
  const asked = [...quotes.map(describeSource), ...fixed.map(describeFixed)];
  const reminder = asked.length > 0 ? `\n\nKeep to these where your part meets them:\n- ${asked.join('\n- ')}` : '';
  // A part may only prepare for the new behaviour, but some part must show it.
  const lastMustShow = changesBehaviour === true && !subtasks.some((each) => each.changesBehaviour);
  const summaries: TaskSummary[] = [];
  for (const subtask of subtasks) {
    const closing = subtask === last &&
      unclaimed.length + asked.length + surfaces.length > 0 && {
        acceptance: [...subtask.acceptance, ...unclaimed],
        dependsOn: subtasks.filter((other) => other !== last).map(({ id }) => id),
        brief: subtask.brief,
        fixed,
        quotes,
        check,
        surfaces,
      };
    // A part alone need not work in a browser.
    const own = surfaces
      .filter(({ file }) => isAllowed(subtask.files, file))
      .map((each) => withoutSteps(each, ['route']));
    const whole = { ...inherited, ...subtask, brief: subtask.brief + reminder, surfaces: own, ...closing };
    if (subtask === last && lastMustShow) whole.changesBehaviour = true;
    summaries.push(await storeTask(build.ledger, build.id, ref, { ...whole, tier: parent.tier, risk: parent.risk }));
  }
  return summaries;
}
