import { auditorResult } from '../../../workflows/schemas/results.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { readableDiff, taskNotes } from '../parts.js';
import { decisionsPart } from '../plan-docs.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';
import { auditsPart, referencesOf, taskPart } from '../spec.js';

export const auditor = role('auditor', {
  result: () => auditorResult,

  async open(briefing, { task, candidate }) {
    const { build, share } = briefing;
    const { start, commit, summary } = await build.read('candidate', candidate);
    const spec = await build.read('spec', task.spec);
    return [
      taskPart(task),
      tag('brief', await build.excerpt(spec.brief, share / 4)),
      referencesOf(spec),
      await taskNotes(briefing, task.id),
      await decisionsPart(briefing),
      await auditsPart(briefing, task.id),
      tag('report', summary),
      tag('diff', await readableDiff(briefing, start, commit)),
    ];
  },

  async outcome({ verdict, advice: given }, ref, { build, agent }) {
    const advice = truncate(given, 2000);
    await build.log(ref, {
      kind: 'audit',
      text: `Audit ${agent.id.replace(/^.*-/, '')}: ${verdict}. ${advice}`,
      task: agent.task,
    });
    return { verdict, advice };
  },
});
