import type { Lesson } from '../../workflows/schemas/learning.js';

const DAY_MS = 86_400_000;
const CITATIONS = 3;
const AGE_DAYS = 60;
const CATEGORY_SIZE = 5;
const MAX_LESSONS = 50;
const MERGE_DAYS = 90;

const daysSince = (time: string, now: number) => (now - Date.parse(time)) / DAY_MS;

/** Why a lesson is a candidate for the instruction files, if it is one. `all` are the lessons in use. */
export function candidacy(lesson: Lesson, all: Lesson[], now: number): string[] {
  const reasons: Record<string, boolean> = {
    [`cited ${CITATIONS} times`]: lesson.citations >= CITATIONS,
    'of high severity': lesson.severity === 'high',
    [`over ${AGE_DAYS} days old`]: daysSince(lesson.createdAt, now) > AGE_DAYS,
    'about one tool': lesson.tool !== null,
    [`one of ${CATEGORY_SIZE} in its category`]:
      all.filter(({ category }) => category === lesson.category).length >= CATEGORY_SIZE,
  };
  return Object.keys(reasons).filter((reason) => reasons[reason]);
}

/** Whether a lesson is cited or old enough to merge. The merge's agents judge whether it is still true and clear. */
export const isProven = ({ citations, createdAt }: Lesson, now: number): boolean =>
  citations >= CITATIONS || daysSince(createdAt, now) > AGE_DAYS;

/** Why a merge is due, if it is. The times are those of the last merge and the last large build. */
export function mergeReason(
  lessons: Lesson[],
  last: { merge?: string | undefined; large?: string | undefined },
  now: number,
): string | null {
  const [oldest] = lessons.map(({ createdAt }) => createdAt).sort();
  if (!oldest) return null;
  if (lessons.length > MAX_LESSONS) return `it has ${lessons.length} lessons`;
  if (last.large && last.large > (last.merge ?? '')) return 'a large build has ended';
  const since = [oldest, last.merge ?? ''].sort()[1] ?? oldest;
  return daysSince(since, now) > MERGE_DAYS ? 'its lessons have waited three months' : null;
}
