import type { BuildRun } from '../control/build-run.js';
import { withRetryCard } from '../control/halts.js';
import { askRole } from '../control/roles.js';
import { hostActivities } from '../effects.js';
import { workspaceNames } from '../schemas/ids.js';
import { count, type Phase } from '../schemas/vocabulary.js';

/** Has researchers study the repository, the attachments and each MCP server. Only the design phase reads their findings. */
export async function research(run: BuildRun): Promise<Phase> {
  const subjects = await withRetryCard(run, hostActivities, 'what to study').listSubjects({ build: run.state.id });
  const results = await run.mapParallel(subjects, (subject) =>
    askRole(run, 'researcher', { tier: 'economy', workspace: workspaceNames.baseReading() }, { subject }),
  );
  const found = results.reduce((sum, { outcome }) => sum + outcome.findings, 0);
  run.log({
    kind: 'research',
    text: subjects.length > 0 ? `Research made ${count(found, 'finding')}.` : 'There is nothing to research.',
  });
  return 'design';
}
