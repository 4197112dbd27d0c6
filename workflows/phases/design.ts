import type { BuildRun } from '../control/build-run.js';
import { askRole, openWorkspaceAt } from '../control/roles.js';
import type { Phase } from '../schemas/vocabulary.js';
import { landPlanDocs } from './plan-docs.js';

/** Writes the product brief and then the architecture, or mends them, and lands both. */
export async function design(run: BuildRun): Promise<Phase> {
  const { tip, large } = run.state;
  const { from = 'brief', findings = [] } = large?.rework ?? {};
  const workspace = await openWorkspaceAt(run, `design-${run.nextNumber('design')}`, tip, { setup: false });
  const brief =
    from === 'brief'
      ? (await askRole(run, 'product', { tier: 'standard', workspace }, { tip, findings })).digest.papers
      : undefined;
  const { digest: outcome } = await askRole(run, 'architect', { tier: 'premium', workspace }, { tip, findings, brief });
  const title = large?.rework ? 'Revise the design' : 'Add the product brief and the architecture';
  await landPlanDocs(run, title, { papers: [...(brief ? [brief] : []), outcome.papers] });
  return 'plan';
}
