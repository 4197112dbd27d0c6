import type { BuildRun } from '../control/build-run.js';
import { askOptionalRole, openWorkspaceAt } from '../control/roles.js';
import { workspaceNames } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';

/** The part of a deep self-review that needs a model. It changes the queue of proposals, and no code. */
export async function survey(run: BuildRun): Promise<Phase> {
  const workspace = await openWorkspaceAt(run, workspaceNames.baseReading(), run.state.base, { setup: false });
  const failures: string[] = [];
  for (const role of run.state.ofItself ? (['simplifier', 'triager'] as const) : (['triager'] as const)) {
    const failure = await askOptionalRole(run, { id: role, role, tier: 'standard', workspace }, {});
    if (failure) failures.push(`The ${role} gave no result: ${failure}`);
  }
  run.end('done', failures.join('\n') || 'The proposals have been reviewed.');
  return 'survey';
}
