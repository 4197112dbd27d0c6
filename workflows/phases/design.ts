import type { BuildRun } from '../control/build-run.js';
import { askRole, openWorkspaceAt } from '../control/roles.js';
import { workspaceNames } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';
import { landPlanDocs } from './plan-docs.js';

/** Writes the product brief and then the architecture, or revises them, and lands both. */
export async function design(run: BuildRun): Promise<Phase> {
  const { tip, large } = run.state;
  const { from = 'brief', findings = [] } = large?.rework ?? {};
  const setup = run.state.checksFrom !== null;
  const workspace = await openWorkspaceAt(run, workspaceNames.design(run.nextNumber('design')), tip, { setup });
  const brief =
    from === 'brief'
      ? (await askRole(run, 'product', { tier: 'standard', workspace }, { tip, findings })).outcome.papers
      : undefined;
  const { outcome } = await askRole(run, 'architect', { tier: 'premium', workspace }, { tip, findings, brief });
  const title = large?.rework ? 'Revise the design' : 'Add the product brief and the architecture';
  await landPlanDocs(run, title, { papers: [...(brief ? [brief] : []), outcome.papers] });
  return 'plan';
}
