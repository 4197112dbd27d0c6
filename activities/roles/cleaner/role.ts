import { cleanerResult } from '../../../workflows/schemas/results.js';
import { firstLine } from '../../../workflows/schemas/vocabulary.js';
import { readableDiff } from '../parts.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';
import { taskPart } from '../spec.js';

export const cleaner = role('cleaner', {
  tools: ['read', 'write', 'edit', 'bash'],
  readOnly: false,
  result: () => cleanerResult,

  async open(briefing, { task, candidate }) {
    const { start, commit, checks } = await briefing.build.read('candidate', candidate);
    const commands = checks.map(({ command }) => command);
    return [
      taskPart(task),
      tag('notice', 'Later tasks may use what this one exports, so an export is not dead code.'),
      tag('checks', commands),
      tag('diff', await readableDiff(briefing, start, commit)),
    ];
  },

  outcome: async ({ summary }) => ({ summary: firstLine(summary, 300) }),
});
