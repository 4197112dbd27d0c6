import type { BuildContext } from '../../../core/context/build-context.js';
import { describePrecedent, nearPrecedents, setPrecedent } from '../../../core/learning/precedents.js';
import { describeSource } from '../../../core/plans/tasks.js';
import { evaluatorResult } from '../../../workflows/schemas/results.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { type Citable, cite } from '../../planning/sources.js';
import { fileList, userWords } from '../parts.js';
import { decisionsPart } from '../plan-docs.js';
import { numbered, tag } from '../prompt.js';
import { role } from '../role.js';
import { requirementsOf, taskPart } from '../spec.js';

const LEAST_SOURCES = 2;

/** The engineer puts its own favourite first, which must not sway the ruling. */
const inNeutralOrder = (options: string[]) => options.toSorted();

async function readCitablePrecedents(build: BuildContext, question: string): Promise<Citable> {
  const named = (await nearPrecedents(build, question)).map((each) => ({
    label: `precedent-${each.id}`,
    text: describePrecedent(each),
  }));
  return Object.fromEntries(named.map((each) => [each.label, [each]]));
}

export const evaluator = role('evaluator', {
  result: () => evaluatorResult,

  async open(briefing, { task, start, question, options }) {
    const spec = await briefing.build.read('spec', task.spec);
    const precedents = Object.values(await readCitablePrecedents(briefing.build, question)).flat();

    return [
      ...(await userWords(briefing)),
      taskPart(task),
      tag('criteria', spec.acceptance),
      requirementsOf(spec),
      await fileList(briefing, start),
      await decisionsPart(briefing),
      tag('precedents', precedents.map(({ label, text }) => `${label}\n${text}`).join('\n\n')),
      tag('question', question),
      tag('options', numbered(inNeutralOrder(options)).join('\n')),
    ];
  },

  async outcome({ option, reason, sources }, ref, context) {
    const { build } = context;
    const { task, start, question, options } = await context.assignment();
    const choice = inNeutralOrder(options)[(option ?? 0) - 1];
    // Sources are checked against the commit, since the implementer could have put anything in the workspace.
    const { cited } = await cite(context, start, sources, await readCitablePrecedents(build, question));
    const found = new Set(cited.map(({ file }) => file)).size;
    if (!choice || found < LEAST_SOURCES) {
      const why = choice
        ? `its ruling does not count, with ${found} of the ${LEAST_SOURCES} distinct sources that it needs`
        : 'it made no ruling';
      await build.log(ref, {
        kind: 'no-ruling',
        text: `An evaluator looked at the question, but ${why}. ${reason}`,
        task: task.id,
      });
      return { ruling: null };
    }
    const reasoning = `${reason} Sources: ${cited.map(describeSource).join('; ')}`;
    const precedent = { question, choice, reason: reasoning, byPerson: false };
    await setPrecedent(build, ref, precedent);
    await build.log(ref, { kind: 'ruling', text: describePrecedent(precedent), task: task.id });
    return { ruling: `An independent evaluator has ruled: ${choice}\n${truncate(reasoning, 2000)}\nGo on with that.` };
  },
});
