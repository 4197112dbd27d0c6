import { openItems } from '../../core/learning/items.js';
import { describeLesson, findLessons } from '../../core/learning/lessons.js';
import { firstSentences } from '../../core/system/text.js';
import type { Item } from '../../workflows/schemas/learning.js';
import { tag, withIntro } from './prompt.js';
import type { Briefing } from './role.js';

// These parts of an opening message pass on what earlier builds learned.

const TOP_ITEMS = 5;
const MAX_BUGS = 10;
const MAX_ITEM = 400;

/** An item's title is often only the start of its detail, cut at the end of a line or to fit a column. */
export function describeItem({ title, detail }: Item): string {
  const isStart = detail && (title.endsWith('…') || detail.startsWith(title));
  return firstSentences(isStart ? detail.replace(/\s+/g, ' ') : title, MAX_ITEM);
}

/** A lesson that reaches a task's brief is cited, once for the build. */
export async function lessonsPart({ build, agent }: Briefing, text: string, files: string[] = []): Promise<string> {
  // A merge has its lessons in its brief, and some of the others may contradict them.
  if ((await build.latest('errand'))?.kind === 'lessons') return '';
  const lessons = await findLessons(build, text, files);
  if (agent.task) for (const { id } of lessons) await build.ledger.lessons.cite(id, `brief/${build.id}`);
  const lines = lessons.map((lesson) => `- ${describeLesson(lesson)}`);
  return tag('lessons', withIntro('Learnt in earlier builds. Follow those that apply.', lines));
}

export async function openWorkPart({ build }: Briefing): Promise<string> {
  const items = await openItems(build.ledger, build.repository.location);
  const lines = items
    .filter((item) => item.kind !== 'proposal' && item.build !== build.id)
    .slice(0, TOP_ITEMS)
    .map((item) => `- ${item.id} (${item.kind}): ${describeItem(item)}`);
  return tag(
    'open_work',
    withIntro('Open in this repository, for your information. Add none of it to the goal.', lines),
  );
}

/** Each model words a bug its own way, so only one that sees the list can keep from adding to it twice. */
export async function knownBugsPart({ build: { ledger, repository } }: Briefing): Promise<string> {
  const bugs = (await ledger.items.list(repository.location)).filter(({ kind }) => kind === 'bug');
  const closed = bugs.length > 0 ? await ledger.items.closed(repository.location) : [];
  const lines = bugs.filter(({ id }) => !closed.some((item) => item.id === id)).map((bug) => `- ${describeItem(bug)}`);
  return tag(
    'known_bugs',
    withIntro('These are recorded already, so do not report them again.', lines.slice(-MAX_BUGS)),
  );
}
