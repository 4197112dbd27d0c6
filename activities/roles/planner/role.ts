import { contractFaults, describeShapes } from '../../../core/plans/contracts.js';
import { storeTask } from '../../../core/plans/tasks.js';
import { graphProblems } from '../../../workflows/rules/graph.js';
import type { PlannedTask } from '../../../workflows/schemas/plan.js';
import { designedPlan, plannerResult } from '../../../workflows/schemas/results.js';
import type { TaskSummary } from '../../../workflows/schemas/task-summary.js';
import { lessonsPart } from '../learning-parts.js';
import { fileList, userWords } from '../parts.js';
import { promptWith, readPrompt, tag } from '../prompt.js';
import { type Briefing, has, rejectIfAny, role } from '../role.js';
import { designContext } from '../ui-parts.js';
import { checkDesigned, designParts } from './designed.js';

async function intakePart({ build }: Briefing): Promise<string> {
  const {
    outcome,
    scope = [],
    criteria = [],
    assumptions = [],
    risk = [],
    notes,
  } = (await build.latest('intake')) ?? {};
  const lines = [
    `Outcome: ${outcome}`,
    `Scope: ${scope.join(', ')}`,
    ...criteria.map((criterion) => `Criterion: ${criterion}`),
    ...assumptions.map((assumption) => `Assumed: ${assumption}`),
    ...risk.map((each) => `Risk: ${each}`),
    ...(notes ? [`Notes: ${notes}`] : []),
  ];
  return tag('intake', lines.join('\n'));
}

export const planner = role<'planner', { tasks: PlannedTask[] }>('planner', {
  system: (traits) =>
    `${promptWith('planner', ['planned'])(traits)}\n\n${readPrompt('planner/surfaces.md', { shapes: describeShapes() })}`,
  result: (traits) => (traits.includes('planned') ? designedPlan : plannerResult),

  open: async (briefing, assignment) => [
    ...(await userWords(briefing)),
    ...(has(briefing.agent, 'planned') ? await designParts(briefing, assignment) : [await intakePart(briefing)]),
    await fileList(briefing, assignment.tip),
    await lessonsPart(briefing, briefing.build.record.goal),
    await designContext(briefing),
  ],

  async outcome(result, ref, context) {
    const { build, agent } = context;
    const planned = has(agent, 'planned') ? await checkDesigned(designedPlan.parse(result), context) : result.tasks;
    const files = await build.clone.list(build.record.headline.tip, '', true);
    rejectIfAny([...graphProblems(planned), ...contractFaults(planned, files)]);
    const tasks: TaskSummary[] = [];
    for (const task of planned) tasks.push(await storeTask(build.ledger, build.id, ref, task));
    await build.write('plan', ref, tasks);
    return { tasks };
  },
});
