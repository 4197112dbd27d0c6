import { z } from 'zod';
import { faultsIn, hasRequest } from '../../../core/design/check.js';
import { describe } from '../../../core/design/describe.js';
import { describeEdits } from '../../../core/design/edits.js';
import { readRecords, statementsOf } from '../../../core/design/records.js';
import { Workspace } from '../../../core/workspace/workspace.js';
import { firstLine } from '../../../workflows/schemas/vocabulary.js';
import { editsOf, rewritesIn, storeOf } from '../../planning/design-batch.js';
import { tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

const IGNORED_REQUEST = 'No document has changed. Carry out the request, or give the reason in "declined".';

export const reconciler = role('reconciler', {
  tools: ['read', 'write', 'edit'],
  readOnly: false,
  result: () =>
    z.object({
      summary: z.string().default(''),
      unrelated: z.array(z.string()).default([]).describe('Whole lines in which an old value means something else.'),
      requested: z
        .array(z.string())
        .default([])
        .describe('Whole lines, as they were, that a request rewords or removes. A heading stands for its section.'),
      declined: z.string().default('').describe('Why a request was not carried out, if it was not.'),
    }),

  async open({ build, agent, share }) {
    const rewrites = await rewritesIn(new Workspace(build, agent.workspace));
    const texts = Object.fromEntries(rewrites.map(({ name, before }) => [name, before || '(empty)']));
    return [
      tag('changes', describeEdits(await editsOf(build))),
      tag('design_context', await build.excerpt(describe(storeOf(build).files(), {}), share)),
      tag('documents', await build.excerpt(describe({}, texts), share)),
    ];
  },

  async outcome({ summary, declined, ...named }, _, { workspace }) {
    const [rewrites, edits] = [await rewritesIn(workspace), await editsOf(workspace.build)];
    const current = Object.values(statementsOf(readRecords(storeOf(workspace.build))));
    const isIgnored = hasRequest(edits) && !declined && rewrites.every(({ before, after }) => before === after);
    rejectIfAny([...(isIgnored ? [IGNORED_REQUEST] : []), ...faultsIn(rewrites, edits, current, named)]);
    return { summary: firstLine(declined ? `The request was declined: ${declined}` : summary, 300) };
  },
});
