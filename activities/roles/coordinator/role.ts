import { z } from 'zod';
import { describeMessage } from '../../../core/models/transcript.js';
import { describeContracts, withoutSteps } from '../../../core/plans/contracts.js';
import { coordinatorResult } from '../../../workflows/schemas/results.js';
import { STATES } from '../../../workflows/schemas/surface.js';
import { userWords } from '../parts.js';
import { tag } from '../prompt.js';
import { role } from '../role.js';
import { auditsPart, requirementsOf, taskPart } from '../spec.js';

const LAST_MESSAGES = 12;

const result = coordinatorResult.extend({
  unplayable: z
    .array(z.enum([...STATES, 'route']))
    .optional()
    .describe(
      'States of a contract, or its route, that no sound work on this task could satisfy. A browser then leaves them out',
    ),
});

export const coordinator = role('coordinator', {
  result: () => result,

  async open(briefing, { task, why, strict }) {
    const { build, agent, share } = briefing;
    const spec = await build.read('spec', task.spec);
    // A new brief keeps the old criteria, and `outcome` finds them here.
    await build.write('spec', `${agent.id}/old`, spec);
    const runs = await build.ledger.content.runs(build.id);
    const failedRun = runs.findLast((run) => run.task === task.id && run.role === 'implementer');
    const turns = failedRun ? (await build.ledger.content.transcript(build.id, failedRun.id)).slice(2) : [];
    const lastTurns = turns
      .slice(-LAST_MESSAGES)
      .map(({ message }) => describeMessage(message))
      .join('\n');
    return [
      ...(await userWords(briefing)),
      taskPart(task),
      tag('brief', await build.excerpt(spec.brief, share / 2)),
      tag('criteria', spec.acceptance),
      requirementsOf(spec),
      tag('contracts', describeContracts(spec)),
      await auditsPart(briefing, task.id),
      tag('allowed_paths', task.files),
      tag('notice', strict ? 'The user chose these allowed paths, so they cannot be changed.' : ''),
      tag('failure', await build.readNotice(why)),
      tag('last_turns', await build.excerpt(lastTurns, share / 2)),
    ];
  },

  async outcome({ brief, files = [], unplayable = [] }, ref, { build, agent }) {
    const old = await build.read('spec', `${agent.id}/old`);
    const surfaces = old.surfaces?.map((surface) => withoutSteps(surface, unplayable));
    if (surfaces && unplayable.length > 0)
      await build.log(ref, {
        kind: 'warning',
        text: `No browser tries these parts of the contract, which cannot work as planned: ${unplayable.join(', ')}.`,
        task: agent.task,
      });
    return { files, spec: await build.write('spec', ref, { ...old, brief, surfaces }) };
  },
});
