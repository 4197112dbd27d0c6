import { subjectiveClaims } from '../../../core/plans/contracts.js';
import { criticResult } from '../../../workflows/schemas/results.js';
import { readableDiff } from '../parts.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';
import { taskPart } from '../spec.js';

export const critic = role('critic', {
  tools: ['read'],
  result: () => criticResult,

  async open(briefing, { task, candidate }) {
    const { build } = briefing;
    const { start, commit, summary } = await build.read('candidate', candidate);
    return [
      taskPart(task),
      tag('claims', subjectiveClaims(await build.read('spec', task.spec))),
      tag('report', summary),
      tag('diff', await readableDiff(briefing, start, commit)),
    ];
  },

  async outcome({ warnings }, ref, context) {
    const { build, agent } = context;
    const { candidate } = await context.assignment();
    for (const [index, warning] of warnings.entries())
      await build.log(`${candidate}/critique/${index}`, {
        kind: 'critique',
        text: `The critic warns: ${warning}`,
        data: { warning },
        task: agent.task,
      });
    await build.write('result', ref, { warnings });
    return {};
  },
});
