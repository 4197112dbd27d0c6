import { join } from 'node:path';
import { saysTheOpposite } from '../../core/learning/likeness.js';
import type { BuildPurpose, Lesson } from '../../workflows/schemas/learning.js';
import type { Plan } from '../../workflows/schemas/plan.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { homeLayer, type Layer, readSettingsText, repositoryLayer } from '../settings/layers.js';

const DEFAULT_FILE = 'AGENTS.md';

type LessonFiles = NonNullable<Layer['lessonFiles']>;

/** Each category's instruction file, from the project's nightyard.json, else the home's config.json. */
export async function lessonFiles(project: string, config: string): Promise<LessonFiles> {
  const file = join(project, 'nightyard.json');
  const own = repositoryLayer(await readSettingsText(file), file, () => {}).lessonFiles;
  return own ?? (await homeLayer(config)).lessonFiles ?? {};
}

/** The one task that rewrites the graduated lessons as rules. `others` are the other lessons in use. */
export function mergePlan(
  graduates: Lesson[],
  others: Lesson[],
  files: LessonFiles,
): { plan: Plan; purpose: BuildPurpose } {
  const targetOf = ({ category }: Lesson) => (Object.hasOwn(files, category) && files[category]) || DEFAULT_FILE;
  const all = [...graduates, ...others];
  const clashes = graduates.flatMap((lesson, index) =>
    all
      .slice(index + 1)
      .filter(({ text }) => saysTheOpposite(text, lesson.text))
      .map((other) => `${lesson.id} and ${other.id} ("${other.text}") seem to.`),
  );
  const brief = [
    "Earlier builds in this repository taught the lessons in the criteria. Rewrite each as a rule in its instruction file, in that file's tone and under the heading where a reader would look. Create the file if it is missing.",
    `First see whether any contradict each other, or a rule that is there. ${clashes.join(' ')} If so, write nothing yet: submit as blocked, with the two as the options, and keep the one that is chosen.`,
    'Hold each against the repository as it is now. Leave out one that is no longer true, or that makes no sense without the build that it came from, and say so in your summary.',
    'End each rule with its mark, such as <!-- lesson L7 -->. Where a rule says it already, or two lessons make one rule, add only the mark.',
  ].join('\n\n');
  const acceptance = [
    ...graduates.map(
      (lesson) =>
        `${targetOf(lesson)} has this as a rule marked ${lesson.id}, unless the report shows it untrue, unclear alone or overruled: ${lesson.text}`,
    ),
    "Each new rule is true of the repository, makes sense alone, and is in its file's tone.",
    'No two rules repeat or contradict each other, and no rule that was there is lost.',
  ];
  const goal = `Write ${count(graduates.length, 'lesson')} into the instruction files as marked rules, leaving out any that is untrue, unclear or overruled:\n${graduates.map(({ id, text }) => `- ${id}: ${text}`).join('\n')}`;
  const targets = Object.fromEntries(graduates.map((lesson) => [lesson.id, targetOf(lesson)]));
  const task = { id: 'T1', title: 'Turn lessons into rules', brief, acceptance };
  const tasks = [{ ...task, files: [...new Set(Object.values(targets))] }];
  return { plan: { goal, tasks }, purpose: { kind: 'lessons', targets } };
}
