import { PHASES } from '../../../core/learning/decision-log.js';
import { BRIEF } from '../../../core/plans/names.js';
import { authorResult } from '../../../workflows/schemas/results.js';
import { briefFaults } from '../../planning/design.js';
import { openForAuthor, takePlanDocs } from '../plan-docs.js';
import { role } from '../role.js';

const names = [BRIEF];

export const product = role('product', {
  tools: ['read', 'write', 'edit', 'bash'],
  result: () => authorResult,
  open: (briefing, assignment) => openForAuthor(briefing, names, assignment),
  outcome: ({ decisions }, ref, context) =>
    takePlanDocs(context, ref, { names, phase: PHASES.product, decisions }, (planDocs) =>
      briefFaults(planDocs[BRIEF] ?? ''),
    ),
});
