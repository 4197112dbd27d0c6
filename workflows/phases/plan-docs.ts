import type { BuildRun } from '../control/build-run.js';
import { insist } from '../control/halts.js';
import { onHost } from '../effects.js';
import type { Ref } from '../schemas/vocabulary.js';
import { addTask } from '../task/add.js';
import { workThrough } from './execute.js';

/**
 * Brings the branch's plan documents up to date. They land as a task, so that the repository's hooks and checks see
 * them, and an implementer is called only if those object.
 */
export async function landPapers(
  run: BuildRun,
  title: string,
  { papers = [], plans = [] }: { papers?: Ref[]; plans?: Ref[] } = {},
): Promise<void> {
  const { id: build, tip } = run.state;
  // People's answers reach the decision log through the journal.
  await run.journal.flush();
  const input = { build, step: `papers-${run.next('papers')}`, tip, title, papers, plans };
  const draft = await insist(run, () => onHost(run.site, 'draft the documents').draftPapers(input));
  if (!draft) return;
  const { seed, ...outline } = draft;
  const task = addTask(run, 'docs-', outline, { seed });
  task.papers = true;
  await workThrough(run, [task], { mayHandOver: false });
}
