import type { Command } from 'commander';
import { type Figures, GOALS, isOff, showFigure, showGoal } from '../../core/learning/metrics.js';
import { CATEGORIES } from '../../workflows/schemas/learning.js';
import { count, dollars, truncate } from '../../workflows/schemas/vocabulary.js';
import type { Item, LessonOptions, ListedLesson, Nightyard, StartOptions, Stats, Tasks } from '../index.js';
import { collect, type Flags, showStarted, withBuildOptions } from './builds.js';
import { COMMAND, columns, oneLine, paint, print, table } from './output.js';

function lessonState({ archived, global, graduates, candidate }: ListedLesson): string {
  if (archived) return archived.target ? `in ${archived.target}` : 'archived';
  return global ? 'global' : graduates ? paint.green('graduates') : candidate.length > 0 ? 'candidate' : '';
}

const lessonsView = (lessons: ListedLesson[]) =>
  table(
    ['ID', 'CATEGORY', 'SEVERITY', 'SOURCE', 'CITED', 'STATE', 'LESSON'],
    lessons.map((each) => [
      each.id,
      each.category,
      each.severity,
      each.source.kind,
      `${each.citations}`,
      lessonState(each),
      oneLine(each.text),
    ]),
    `No lessons yet. Builds learn them from what goes wrong, and \`${COMMAND} lessons add TEXT\` adds one.`,
  );

const itemsView = (items: Item[]) =>
  table(
    ['ID', 'KIND', 'WHAT'],
    items.map(({ id, kind, title, closed }) => [
      id,
      kind,
      truncate(oneLine(title), 90) + (closed ? paint.dim(` (${oneLine(closed.reason)})`) : ''),
    ]),
    'There is nothing to list.',
  );

function statsView(stats: Stats): string {
  const rows = (Object.keys(GOALS) as (keyof Figures)[]).map((name) => [
    GOALS[name].label,
    (isOff(GOALS[name], stats[name]) ? paint.yellow : paint.reset)(showFigure(name, stats[name])),
    paint.dim(showGoal(name)),
  ]);
  const head = `${count(stats.builds, 'build')}, ${count(stats.reviewedTasks, 'reviewed task')}, ${dollars(stats.spentUsd)}`;
  return [head, columns(rows).join('\n'), ...stats.suggestions.map(({ text }) => text)].join('\n\n');
}

/** The commands for what a repository's builds have taught, and have left open. */
export function addLearningCommands(program: Command, yard: Nightyard): void {
  const group = (name: string, description: string) =>
    program.command(name).description(description).option('--repo <path|url>', 'the repository (default: here)');

  const lessons = group('lessons', 'manage the lessons learned from earlier builds');
  const repoLessons = () => yard.lessons(lessons.opts().repo);
  const show = async (lesson: Promise<ListedLesson>) => print(await lesson, (each) => lessonsView([each]));
  lessons
    .command('list', { isDefault: true })
    .description('list the lessons in use')
    .option('--archived', 'include archived lessons')
    .action(async (flags: { archived?: boolean }) => print(await repoLessons().list(flags), lessonsView));
  lessons
    .command('add <text>')
    .description('add a lesson of your own')
    .option('--category <name>', `${CATEGORIES.join(', ')} (default: general)`)
    .option('--severity <level>', 'low, medium or high (default: medium)')
    .option('--tool <name>', 'the program or library that the lesson is about')
    .option('--path <glob>', 'give the lesson to tasks that change these files; ** for all (repeatable)', collect)
    .action((text: string, { path: paths, ...flags }: LessonOptions & { path?: string[] }) =>
      show(repoLessons().add(text, { ...flags, paths })),
    );
  lessons
    .command('archive <id>')
    .description('stop using a lesson')
    .action((id: string) => show(repoLessons().archive(id)));
  lessons
    .command('promote <id>')
    .description('use a lesson in every repository')
    .action((id: string) => show(repoLessons().promote(id)));
  withBuildOptions(lessons.command('merge').description('write graduated lessons into the instruction files')).action(
    async ({ detach, check: checks, ...flags }: Flags<StartOptions>) => {
      const started = await repoLessons().merge({ ...flags, checks });
      if (started) return showStarted(yard, started, detach);
      print({ id: null }, () => 'No lesson has graduated yet. That takes 3 citations, or 60 days.');
    },
  );

  group('stats', 'show review statistics and their targets').action(async ({ repo }: { repo?: string }) =>
    print(await yard.stats(repo), statsView),
  );

  const tasks = group('tasks', "manage a repository's open work");
  const repoTasks = () => yard.tasks(tasks.opts().repo);
  const showItem = async (item: Promise<Item>) => print(await item, (each) => itemsView([each]));
  tasks
    .command('list', { isDefault: true })
    .description(`list the open items by priority; \`${COMMAND} run --task ID\` builds an item`)
    .option('--include-proposals', "include self-review's proposals")
    .option('--closed', 'list the closed items instead, with the reasons')
    .action(async (flags: Parameters<Tasks['list']>[0]) => print(await repoTasks().list(flags), itemsView));
  tasks
    .command('add <text>')
    .description('add an item to the backlog')
    .action((text: string) => showItem(repoTasks().add(text)));
  tasks
    .command('close <id> <reason>')
    .description('close an item')
    .action((id: string, reason: string) => showItem(repoTasks().close(id, reason)));
}
