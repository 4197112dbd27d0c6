import { relative } from 'node:path';
import { AT_BASE, type BuildContext, STORED } from '../../core/context/build-context.js';
import { type Chosen, fairLength, holds, isShared, withoutRepeats } from '../../core/context/instructions/choose.js';
import { type Instruction, loadInstructions } from '../../core/context/instructions/load.js';
import type { ToolCall } from '../../core/models/conversation.js';
import { orNull } from '../../core/system/errors.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import { tag, withIntro } from './prompt.js';
import type { Briefing } from './role.js';

// The repository's own instructions and skills, as text for agents. They come from the base, which no agent can change.

const SKILLS = 'If one of these fits your work, read it first. Its other files are in the same folder of the project.';
const MAX_WORDS = 200;

const loadAll = async ({ clone, repository }: BuildContext) => (await loadInstructions(clone, repository.base)).all;
const projectOf = ({ clone }: BuildContext) => clone.toRoot('.');
const idOf = ({ folder, globs, path }: Instruction) => JSON.stringify([folder, globs, path]);

function headingOf(build: BuildContext, instruction: Chosen): string {
  const { fromRoot } = build.clone;
  const { path, folder, globs, sameAs } = instruction;
  const places = (globs.length > 0 ? globs : ['**']).map((glob) => fromRoot(`${folder}/${glob}`));
  const scope = isShared(instruction, projectOf(build)) ? '' : `, for ${places.join(', ')}`;
  return sameAs ? `From ${fromRoot(sameAs)}, also${scope.slice(1)}.` : `From ${fromRoot(path)}${scope}:`;
}

async function describeRules(build: BuildContext, rules: Chosen[], room: number): Promise<string> {
  const texts = rules.map(({ text, sameAs }) => (sameAs ? '' : build.mask(text)));
  const limit = fairLength(
    texts.map(({ length }) => length),
    room,
  );
  const parts: string[] = [];
  for (const [index, rule] of rules.entries())
    parts.push(`${headingOf(build, rule)}\n${await build.excerpt(texts[index] ?? '', limit)}`.trimEnd());
  return parts.join('\n\n');
}

/** The instructions for the whole project. They are the same for every role. */
export async function repositoryRules({ build, share }: Briefing): Promise<string> {
  const project = projectOf(build);
  const shared = (await loadAll(build)).filter((each) => isShared(each, project));
  return tag('repository_rules', await describeRules(build, withoutRepeats(shared, [], project), share / 2));
}

const keyOf = ({ id }: Agent) => `${id}/instructions`;

/**
 * The skills, and the instructions for these paths or globs, that the agent has not been given yet. `occasion` names the
 * message that they go into, so that a retry makes the same one.
 */
export async function taskRules({ build, agent, share }: Briefing, paths: string[], occasion = 'opening') {
  const [all, project] = [await loadAll(build), projectOf(build)];
  if (all.every((each) => isShared(each, project))) return '';
  const { [occasion]: _, ...earlier } = (await build.ledger.content.get(build.id, 'instructions', keyOf(agent))) ?? {};
  const sent = new Set(Object.values(earlier).flat());
  const given = all.filter((each) => isShared(each, project) || sent.has(idOf(each)));
  const places = [project, ...paths.map(build.clone.toRoot)];
  const wanted = all.filter((each) => !given.includes(each) && places.some((place) => holds(each, place)));
  if (wanted.length === 0 && occasion !== 'opening') return '';
  await build.write('instructions', keyOf(agent), { ...earlier, [occasion]: wanted.map(idOf) });

  const chosen = withoutRepeats(wanted, given, project);
  const rules = chosen.filter(({ isSkill }) => !isSkill);
  const skills = chosen
    .filter(({ isSkill }) => isSkill)
    .map(({ text, path }) => `- ${build.mask(text)} (${STORED}${AT_BASE}${build.clone.fromRoot(path)})`);
  // These messages outlast every compaction, so their room shrinks as they add up.
  const used = given.reduce((sum, each) => sum + (sent.has(idOf(each)) ? each.text.length : 0), 0);
  const parts = [
    tag('task_rules', await describeRules(build, rules, Math.max(0, share / 2 - used))),
    tag('skills', await build.excerpt(withIntro(SKILLS, skills), share / 8)),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** The paths that a call names. In a command, those are the words with a slash or a dot. */
export function pathsIn({ arguments: given }: ToolCall): string[] {
  const { path, command } = JSON.parse(given) as Record<string, unknown>;
  const words = typeof command === 'string' ? command.split(/[\s'"`=;:&|<>()]+/) : [];
  return typeof path === 'string'
    ? [path]
    : [...new Set(words.filter((word) => /[/.]/.test(word)))].slice(0, MAX_WORDS);
}

/** The instructions for the files that a turn's calls touch. Only an agent that was opened with `taskRules` gets any. */
export async function rulesForCalls(briefing: Briefing, calls: ToolCall[], occasion: string): Promise<string> {
  const { build, agent } = briefing;
  const named = calls.flatMap(pathsIn).filter((path) => !path.startsWith(STORED));
  if (named.length === 0 || !(await build.ledger.content.get(build.id, 'instructions', keyOf(agent)))) return '';
  const workspace = new Workspace(build, agent.workspace);
  const paths = named.flatMap((path) => orNull(() => relative(workspace.project, workspace.resolve(path))) ?? []);
  return taskRules(briefing, paths, occasion);
}
