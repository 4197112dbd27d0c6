import { graphProblems } from '../../workflows/rules/graph.js';
import { applyRubric, describeFails } from '../../workflows/rules/rubric.js';
import { type Plan, type PlannedTask, plan as planShape } from '../../workflows/schemas/plan.js';
import { InputError } from '../errors.js';
import { type Located, parseData, unlocated, validate } from './data.js';
import { readText } from './text.js';

const MAX_PLAN_BYTES = 8 * 2 ** 20;

/** Reads ready tasks from a file or a value, and applies the rubric to them. */
export async function readPlan(
  source: string | Plan,
  givenGoal: string | undefined,
  onNotice?: (line: string) => void,
): Promise<{ goal: string; tasks: PlannedTask[] }> {
  const data =
    typeof source === 'string'
      ? parseData(await readText(source, MAX_PLAN_BYTES), source, onNotice)
      : unlocated(source, 'the plan');
  const plan = checkShape(data);
  const problems = graphProblems(plan.tasks).map((problem) => `${data.where(['tasks'])}: ${problem}`);
  if (problems.length > 0) throw new InputError(problems.slice(0, 10).join('\n'));

  const goal = (givenGoal ?? plan.goal ?? '').trim();
  const total = (field: 'files' | 'acceptance') => plan.tasks.reduce((sum, task) => sum + task[field].length, 0);
  const fails = applyRubric({
    hasOutcome: goal !== '',
    paths: total('files'),
    criteria: total('acceptance'),
    missingPrograms: [],
    questions: [],
  });
  if (fails.length > 0)
    throw new InputError(
      `The plan fails the rubric:\n${describeFails(fails)}\nGive "goal" in the plan, or on the command line.`,
    );
  return { goal, tasks: plan.tasks };
}

/** A task without files or criteria also fails the rubric, so the message names the dimension. */
function checkShape(data: Located) {
  try {
    return validate(planShape, data);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const issues = planShape.safeParse(data.value, { reportInput: true }).error?.issues ?? [];
    const empty = issues.filter(({ code, input }) => code === 'too_small' || input === undefined);
    const dimensions = [
      empty.some(({ path }) => path.at(-1) === 'files') && 'scope',
      empty.some(({ path }) => path.includes('acceptance')) && 'criteria',
    ].filter(Boolean);
    if (dimensions.length === 0) throw error;
    throw new InputError(`The plan fails the rubric (${dimensions.join(', ')}):\n${error.message}`);
  }
}
