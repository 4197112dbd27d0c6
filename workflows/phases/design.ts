import type { BuildRun } from '../control/build-run.js';
import { askRole, openAt } from '../control/roles.js';
import type { Phase } from '../schemas/vocabulary.js';
import { landPapers } from './plan-docs.js';

/** Writes the product brief and then the architecture, or mends them, and lands both. */
export async function design(run: BuildRun): Promise<Phase> {
  const { tip, large } = run.state;
  const { from = 'brief', findings = [] } = large?.rework ?? {};
  const workspace = await openAt(run, `design-${run.next('design')}`, tip, { setup: false });
  const brief =
    from === 'brief'
      ? (await askRole(run, 'product', { tier: 'standard', workspace }, { tip, findings })).digest.papers
      : undefined;
  const { digest } = await askRole(run, 'architect', { tier: 'premium', workspace }, { tip, findings, brief });
  const title = large?.rework ? 'Revise the design' : 'Add the product brief and the architecture';
  await landPapers(run, title, { papers: [...(brief ? [brief] : []), digest.papers] });
  return 'plan';
}
