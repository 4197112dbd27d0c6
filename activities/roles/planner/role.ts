import { graphFaults } from '../../../workflows/rules/graph.js';
import type { TaskOutline } from '../../../workflows/schemas/agent.js';
import { plannerResult } from '../../../workflows/schemas/results.js';
import { fileList, outlineOf, repositoryRules, userWords } from '../parts.js';
import { promptOf, tag } from '../prompt.js';
import { role } from '../role.js';

export const planner = role('planner', {
  system: () => promptOf('planner'),
  tools: ['read', 'bash'],
  readOnly: true,
  result: plannerResult,

  async open(briefing) {
    const {
      outcome,
      scope = [],
      criteria = [],
      assumptions = [],
      risk = [],
    } = (await briefing.build.latest('intake')) ?? {};
    const lines = [
      `Outcome: ${outcome}`,
      `Scope: ${scope.join(', ')}`,
      ...criteria.map((criterion) => `Criterion: ${criterion}`),
      ...assumptions.map((assumption) => `Assumed: ${assumption}`),
      ...risk.map((each) => `Risk: ${each}`),
    ];
    return [
      ...(await userWords(briefing)),
      tag('intake', lines.join('\n')),
      await fileList(briefing),
      await repositoryRules(briefing),
    ];
  },

  faults: ({ tasks }) => graphFaults(tasks),

  async digest(result, ref, { build }) {
    const tasks: TaskOutline[] = [];
    for (const task of result.tasks) tasks.push(await outlineOf(build.ledger, build.id, ref, task));
    await build.write('plan', ref, tasks);
    return { tasks };
  },
});
