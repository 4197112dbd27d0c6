import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { candidacy, isProven, mergeReason } from '../../core/learning/graduation.js';
import { saveLesson } from '../../core/learning/lessons.js';
import { CATEGORIES, LESSON_SEVERITIES, type Lesson, MAX_LESSON } from '../../workflows/schemas/learning.js';
import { projectPath } from '../../workflows/schemas/plan.js';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';
import { choice, word } from '../input/values.js';
import type { StartOptions } from '../options.js';
import type { Session } from '../session.js';
import { startBuild } from '../start/start.js';
import { lessonFiles, mergePlan } from './merge.js';
import { RepositoryRecords } from './repository.js';

export interface ListedLesson extends Lesson {
  /** Why it is a candidate for the instruction files; empty if it is none. */
  candidate: string[];
  /** Whether the next merge will write it into an instruction file. */
  graduates: boolean;
}

const lessonShape = z.object({
  text: word.max(MAX_LESSON),
  category: choice(CATEGORIES).default('general'),
  severity: choice(LESSON_SEVERITIES).default('medium'),
  tool: word.optional(),
  paths: z.array(projectPath).default([]),
});
export type LessonOptions = { category?: string; severity?: string; tool?: string; paths?: string[] };

/** Finds the paths in a text, such as `src/db/` or `package.json`. */
const pathsIn = (text: string) => text.match(/(?<![\w:/.])([\w.-]+\/[\w*./-]*[\w*/]|[\w-]{2,}\.[a-z]{2,5}\b)/g) ?? [];

/** The lessons of one repository, and those that are global. */
export class Lessons extends RepositoryRecords {
  async list({ archived = false } = {}): Promise<ListedLesson[]> {
    const { repository, ledger } = await this.open();
    const all = await ledger.lessons.list(repository);
    const inUse = all.filter((lesson) => !lesson.archived);
    return (archived ? all : inUse).map((lesson) => {
      // A global lesson serves other repositories too, so one repository's merge must not archive it.
      const candidate = lesson.archived || lesson.global ? [] : candidacy(lesson, inUse, Date.now());
      return { ...lesson, candidate, graduates: candidate.length > 0 && isProven(lesson, Date.now()) };
    });
  }

  private async find(id: string): Promise<ListedLesson> {
    const wanted = `L${`${id}`.replace(/^L/i, '')}`;
    const found = (await this.list({ archived: true })).find((lesson) => lesson.id === wanted);
    if (!found) throw new InputError(`This repository has no lesson "${id}". \`nightyard lessons list\` shows them.`);
    return found;
  }

  /** Adds a lesson. If it exists already, it gains a citation, and is restored if it was archived. */
  async add(text: string, options: LessonOptions = {}): Promise<ListedLesson> {
    const where = ([name]: readonly PropertyKey[]) =>
      name === 'text' ? 'The lesson' : `--${String(name).replace(/s$/, '')}`;
    const { tool = null, paths: named, ...given } = validate(lessonShape, { value: { ...options, text }, where });
    const { repository, ledger } = await this.open();
    const paths = named.length > 0 ? named : pathsIn(given.text);
    const draft = { ...given, tool, paths, source: { kind: 'person' as const } };
    const id = await saveLesson(ledger, repository, randomUUID(), draft);
    if ((await this.find(id)).archived) await ledger.lessons.restore(id);
    return this.find(id);
  }

  async archive(id: string): Promise<ListedLesson> {
    const lesson = await this.find(id);
    if (!lesson.archived) await (await this.open()).ledger.lessons.archive(lesson.id, null);
    return this.find(id);
  }

  /** Offers it to the builds of every repository. */
  async promote(id: string): Promise<ListedLesson> {
    const lesson = await this.find(id);
    if (lesson.archived)
      throw new InputError(`${lesson.id} is archived. To use it everywhere, add it in other words, and promote that.`);
    await (await this.open()).ledger.lessons.promote(lesson.id);
    return this.find(id);
  }

  /** Starts the build that makes rules of the lessons that graduate. Null if none does. */
  async merge(options: Omit<StartOptions, 'goal' | 'plan' | 'repo' | 'task'> = {}): Promise<{ id: string } | null> {
    const all = await this.list();
    const graduates = all.filter((lesson) => lesson.graduates);
    if (graduates.length === 0) return null;
    const files = await lessonFiles((await this.open()).repository, this.context.installation.home.config);
    const others = all.filter((lesson) => !lesson.graduates);
    const { plan, purpose } = mergePlan(graduates, others, files);
    return startBuild(this.context, { ...options, repo: this.repo, plan }, { purpose });
  }
}

/** A line for each repository, or for this one, whose lessons are due for a merge. */
export async function mergeSuggestions({ ledger }: Session, only?: string): Promise<string[]> {
  const { history } = ledger;
  const lines: string[] = [];
  for (const repository of only ? [only] : await ledger.lessons.repositories()) {
    const lessons = (await ledger.lessons.list(repository)).filter(({ archived, global }) => !archived && !global);
    if (lessons.length === 0) continue;
    const done = (await history.builds({ repository })).filter(({ state }) => state === 'done');
    const lastOf = (rows: { build: string }[]) =>
      done.findLast(({ build }) => rows.some((row) => row.build === build))?.createdAt.toISOString();
    const merges = (await history.documents({ repository }, 'errand')).filter(({ body }) => body.kind === 'lessons');
    const last = { merge: lastOf(merges), large: lastOf(await history.events({ repository }, ['launch'])) };
    const reason = mergeReason(lessons, last, Date.now());
    if (reason) lines.push(`Consider \`nightyard lessons merge\` in ${repository}: ${reason}.`);
  }
  return lines;
}
