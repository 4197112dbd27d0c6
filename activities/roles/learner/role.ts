import { describeLesson, saveLesson } from '../../../core/learning/lessons.js';
import { learnerResult } from '../../../workflows/schemas/learning.js';
import { numbered, tag } from '../prompt.js';
import { rejectIfAny, role } from '../role.js';

const MAX_KNOWN = 40;

export const learner = role('learner', {
  tools: ['read'],
  result: () => learnerResult,

  async open(briefing, { mishaps }) {
    const { build, share } = briefing;
    const known = (await build.ledger.lessons.list(build.repository.location)).filter(({ archived }) => !archived);
    const events = numbered((await build.read('mishaps', mishaps)).map(({ text }) => text));
    return [
      tag('goal', await build.excerpt(build.record.goal, share / 4)),
      tag('lessons', known.slice(-MAX_KNOWN).map(describeLesson)),
      tag('events', await build.excerpt(events.join('\n\n'), share)),
    ];
  },

  async outcome({ lessons }, ref, context) {
    const { build } = context;
    const incidents = await build.read('mishaps', (await context.assignment()).mishaps);
    rejectIfAny(lessons.flatMap(({ event }) => (incidents[event - 1] ? [] : `There is no event ${event}.`)));
    for (const [index, { event, sameAs, tool = null, ...lesson }] of lessons.entries()) {
      const draft = { ...lesson, tool, source: incidents[event - 1]?.source ?? { kind: 'note' as const } };
      const key = `${build.id}/lesson/${index}`;
      const id = await saveLesson(build.ledger, build.repository.location, key, draft, sameAs);
      await build.log(`${ref}/${index}`, { kind: 'lesson', text: `Lesson ${id}: ${lesson.text}` });
    }
    return {};
  },
});
