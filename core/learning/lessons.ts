import { overlaps } from '../../workflows/rules/allowed-paths.js';
import type { Lesson, LessonDraft } from '../../workflows/schemas/learning.js';
import type { BuildContext } from '../context/build-context.js';
import type { LedgerStore } from '../ledger/store.js';
import { saysTheSame } from './likeness.js';

const MAX_IN_BRIEF = 5;
/** About 400 tokens. */
const MAX_BRIEF_CHARACTERS = 1600;
const MAX_SEARCHED = 20_000;
const PATH_WEIGHT = 2;
/** Stems that nearly every task and lesson has, so that sharing them says nothing. */
const COMMON = new Set(
  'add alway app befor chang code creat everi file make must need never new one src task use work'.split(' '),
);

/** A rediscovery is a citation of the lesson that says it already. Returns that lesson's id, or the new one's. */
export const saveLesson = (ledger: LedgerStore, repository: string, key: string, draft: LessonDraft, sameAs?: string) =>
  ledger.lessons.add(repository, key, draft, (known) =>
    known.find(({ id, text }) => id === sameAs || saysTheSame(text, draft.text)),
  );

/** The few lessons that bear on a piece of work, by its words and its paths, best first. */
export async function findLessons(
  { ledger, repository }: BuildContext,
  text: string,
  files: string[],
): Promise<Lesson[]> {
  const inUse = (await ledger.lessons.list(repository.location)).filter(({ archived }) => !archived);
  if (inUse.length === 0) return [];
  const hits = await ledger.lessons.search(repository.location, [...files, text].join(' ').slice(0, MAX_SEARCHED));
  const scoreOf = ({ id, paths, severity }: Lesson) => {
    const stems = hits.find((hit) => hit.id === id)?.stems.filter((stem) => !COMMON.has(stem)) ?? [];
    const score = stems.length + (paths.includes('**') || overlaps(paths, files) ? PATH_WEIGHT : 0);
    return severity === 'high' ? score * 1.5 : score;
  };
  const ranked = inUse
    .filter((lesson) => scoreOf(lesson) > 0)
    .sort((a, b) => scoreOf(b) - scoreOf(a) || b.citations - a.citations);
  let charactersLeft = MAX_BRIEF_CHARACTERS;
  return ranked.slice(0, MAX_IN_BRIEF).filter((lesson) => {
    charactersLeft -= lesson.text.length;
    return charactersLeft >= 0;
  });
}

export const describeLesson = ({ id, text }: Lesson): string => `${id}: ${text}`;
