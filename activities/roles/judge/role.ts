import type { Area } from '../../../workflows/schemas/large.js';
import { judgeResult } from '../../../workflows/schemas/results.js';
import { openForJudge, takeJudgement } from '../findings.js';
import { decisionsPart } from '../plan-docs.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';

const CHARGES: Record<Area, string> = {
  engineering:
    'whether the code follows the architecture, its parts fit together, errors are handled, and the tests would catch a real fault',
  security:
    "authentication, one user's access to another's data, injection, unchecked input, and secrets in the code, the logs or the replies",
  operations:
    'whether someone could install, configure, start, restart and upgrade it from its own instructions, keep its data, and tell when it fails',
  accessibility:
    'labels and names, use by keyboard alone, focus, semantic markup, contrast, and errors that a screen reader would announce',
  design:
    "whether the screens follow the brief's wireframes and any visual spec, are consistent, and have their empty, loading and error states",
};

export const judge = role('judge', {
  readOnly: false,
  result: () => judgeResult,

  open: async (briefing, assignment) => [
    ...(await openForJudge(briefing, assignment, assignment.area)),
    await decisionsPart(briefing),
    tag('subject', `Your area is ${assignment.area}: ${CHARGES[assignment.area]}.`),
  ],

  async outcome(result, ref, context) {
    const { area } = await context.assignment();
    return { findings: await takeJudgement(context, ref, area, result), triggered: [] };
  },
});
