import type { BuildRun } from '../control/build-run.js';
import { withRetryCard } from '../control/halts.js';
import { hostActivities } from '../effects.js';
import { stepIds } from '../schemas/ids.js';
import type { Ref } from '../schemas/vocabulary.js';
import { addTask } from '../task/add.js';
import { runTasks } from './execute.js';

/**
 * Brings the branch's plan documents up to date. They land as a task, so that the repository's hooks and checks see
 * them, and an implementer is called only if one of those fails.
 */
export async function landPlanDocs(
  run: BuildRun,
  title: string,
  { papers: planDocs = [], plans = [] }: { papers?: Ref[]; plans?: Ref[] } = {},
): Promise<void> {
  const { id: build, tip } = run.state;
  // People's answers reach the decision log through the ledger, so it must be up to date.
  await run.statusWriter.flush();
  const input = { build, step: stepIds.planDocs(run.nextNumber('papers')), tip, title, papers: planDocs, plans };
  const draft = await withRetryCard(run, hostActivities, 'draft the documents').draftPapers(input);
  if (!draft) return;
  const { seed, ...summary } = draft;
  const task = addTask(run, 'docs-', summary, { seed });
  await runTasks(run, [task], { mayContinueAsNew: false });
}
