import type { BuildContext } from '../../../core/context/build-context.js';
import { PHASES } from '../../../core/learning/decision-log.js';
import { ARCHITECTURE, BRIEF, TARGETS } from '../../../core/plans/names.js';
import type { Assignments } from '../../../workflows/schemas/agent.js';
import { authorResult } from '../../../workflows/schemas/results.js';
import { architectureFaults, featuresOf, readPlanDoc } from '../../planning/design.js';
import { openForAuthor, planDocPart, takePlanDocs } from '../plan-docs.js';
import { role } from '../role.js';

const names = [ARCHITECTURE, TARGETS];

/** Reads the brief as the product role left it, since the architect could have changed the workspace's copy. */
const readBrief = async (build: BuildContext, { tip, brief }: Assignments['architect']) =>
  brief ? ((await build.read('papers', brief))[BRIEF] ?? '') : readPlanDoc(build, tip, BRIEF);

export const architect = role('architect', {
  tools: ['read', 'write', 'edit', 'bash'],
  result: () => authorResult,

  open: async (briefing, assignment) => [
    ...(await openForAuthor(briefing, names, assignment)),
    await planDocPart(briefing, 'product_brief', await readBrief(briefing.build, assignment)),
  ],

  async outcome({ decisions }, ref, context) {
    const features = featuresOf(await readBrief(context.build, await context.assignment()));
    return takePlanDocs(context, ref, { names, phase: PHASES.architecture, decisions }, (planDocs) =>
      architectureFaults(planDocs[ARCHITECTURE] ?? '', planDocs[TARGETS] ?? '', features),
    );
  },
});
