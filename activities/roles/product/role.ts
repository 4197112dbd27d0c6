import { PHASES } from '../../../core/learning/decision-log.js';
import { BRIEF } from '../../../core/plans/names.js';
import { authorResult } from '../../../workflows/schemas/results.js';
import { briefFaults } from '../../planning/design.js';
import { openForAuthor, takePlanDocs } from '../plan-docs.js';
import { promptOf, textOf } from '../prompt.js';
import { role } from '../role.js';

const names = [BRIEF];

export const product = role('product', {
  system: () => promptOf('product', { authors: textOf('authors.md') }),
  tools: ['read', 'write', 'edit', 'bash'],
  readOnly: true,
  result: () => authorResult,
  open: (briefing, assignment) => openForAuthor(briefing, names, assignment),
  outcome: ({ decisions }, ref, submitContext) =>
    takePlanDocs(submitContext, ref, { names, phase: PHASES.product, decisions }, (planDocs) =>
      briefFaults(planDocs[BRIEF] ?? ''),
    ),
});
