import type { BuildContext } from '../../../core/context/build-context.js';
import { PHASES } from '../../../core/learning/decision-log.js';
import { ARCHITECTURE, BRIEF, TARGETS } from '../../../core/plans/names.js';
import type { Assignments } from '../../../workflows/schemas/agent.js';
import { authorResult } from '../../../workflows/schemas/results.js';
import { architectureFaults, featuresOf, paperAt } from '../../planning/design.js';
import { openForAuthor, paperPart, takePapers } from '../plan-docs.js';
import { promptOf, textOf } from '../prompt.js';
import { role } from '../role.js';

const names = [ARCHITECTURE, TARGETS];

/** As the product role left it. The workspace's copy is the architect's to spoil. */
const briefOf = async (build: BuildContext, { tip, brief }: Assignments['architect']) =>
  brief ? ((await build.read('papers', brief))[BRIEF] ?? '') : paperAt(build, tip, BRIEF);

export const architect = role('architect', {
  system: () => promptOf('architect', { authors: textOf('authors.md') }),
  tools: ['read', 'write', 'edit', 'bash'],
  readOnly: true,
  result: () => authorResult,

  open: async (briefing, assignment) => [
    ...(await openForAuthor(briefing, names, assignment)),
    await paperPart(briefing, 'product_brief', await briefOf(briefing.build, assignment)),
  ],

  async digest({ decisions }, ref, desk) {
    const features = featuresOf(await briefOf(desk.build, await desk.assignment()));
    return takePapers(desk, ref, { names, phase: PHASES.architecture, decisions }, (papers) =>
      architectureFaults(papers[ARCHITECTURE] ?? '', papers[TARGETS] ?? '', features),
    );
  },
});
