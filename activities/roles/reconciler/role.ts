import { z } from 'zod';
import { describe } from '../../../core/design/describe.js';
import { describeEdits, owedEdits } from '../../../core/design/edits.js';
import { Workspace } from '../../../core/workspace/workspace.js';
import { firstLine } from '../../../workflows/schemas/vocabulary.js';
import { revisionsIn, storeOf } from '../../planning/design-batch.js';
import { tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

/** A short document may have to change in every line. */
const MIN_GUARDED_LINES = 6;
const LEAST_KEPT = 0.2;

const linesOf = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

function isReplaced(before: string, after: string): boolean {
  const [old, now] = [linesOf(before), new Set(linesOf(after))];
  if (now.size === 0) return old.length > 0;
  return old.length >= MIN_GUARDED_LINES && old.filter((line) => now.has(line)).length < old.length * LEAST_KEPT;
}

export const reconciler = role('reconciler', {
  tools: ['read', 'write', 'edit'],
  readOnly: false,
  result: () => z.object({ summary: z.string().default('') }),

  async open({ build, agent, share }) {
    const store = storeOf(build);
    const revisions = await revisionsIn(new Workspace(build, agent.workspace));
    const texts = Object.fromEntries(revisions.map(({ name, before }) => [name, before || '(empty)']));
    return [
      tag('changes', describeEdits(owedEdits(store))),
      tag('design_context', await build.excerpt(describe(store.files(), {}), share)),
      tag('documents', await build.excerpt(describe({}, texts), share)),
    ];
  },

  async outcome({ summary }, _, { workspace }) {
    const replaced = (await revisionsIn(workspace)).filter(({ before, after }) => isReplaced(before, after));
    rejectIfAny(
      replaced.map(({ name }) => `${name} has lost nearly all its text. Put back what the changes leave true.`),
    );
    return { summary: firstLine(summary, 300) };
  },
});
