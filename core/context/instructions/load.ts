import { posix } from 'node:path';
import type { Clone } from '../../git/clone.js';
import { BoundedMap } from '../../system/collections.js';
import { firstSentences } from '../../system/text.js';
import { globsIn, importsIn, readYaml, sectionsOf, splitFrontMatter } from './markdown.js';
import { Tree } from './tree.js';

/** The files that an instruction is for: those below `folder`, and of them only those that match `globs`, if it has any. */
export interface Scope {
  folder: string;
  globs: string[];
}

/** All paths are from the repository's root, which is `.`. */
export interface Instruction extends Scope {
  path: string;
  /** For a skill, this is only its name and its description. */
  text: string;
  isSkill?: true;
}

export interface Instructions {
  /** Those of a folder come before those of the folders below it. */
  all: Instruction[];
  /** The paths at which a change could change the instructions. A folder's ends in `/`. */
  sources: string[];
}

const SKILL_FOLDERS = ['.agents/skills', '.claude/skills', '.codex/skills'];
const MARKS_FOLDER = /^(AGENTS(\.override)?\.md|CLAUDE(\.local)?\.md|\.(agents|claude|codex))$/;
const IN_TOOL_FOLDER = /(^|\/)\.(agents|claude|codex)(\/|$)/;
/** Claude Code's limit on a chain of imports. */
const MAX_IMPORT_HOPS = 4;
/** The limit of the Agent Skills format. */
const MAX_DESCRIPTION = 1024;
/** One of the two names is often only an import of the other, or a link that was committed as text. */
const ONLY_POINTS = /^(#+ (AGENTS|CLAUDE)\.md\s+)?@?(\.\.?\/)?(AGENTS|CLAUDE)\.md$/;

type File = NonNullable<Awaited<ReturnType<Tree['read']>>>;

/** A file, and after it all that it imports. `said` holds the files and sections that its scope has already. */
async function expand(tree: Tree, file: File, scope: Scope, said: Set<string>, hops = 0): Promise<Instruction[]> {
  const { path } = file;
  if (said.has(path)) return [];
  said.add(path);
  const isMarkdown = hops === 0 || /(\.(md|mdx|mdc|markdown)|(^|\/)[^./]+)$/i.test(path);
  if (!isMarkdown) return [{ ...scope, path, text: file.text.trim() }];

  // CLAUDE.md is often a copy of AGENTS.md with a few changes. A heading alone is kept, since it names what follows.
  const sections = sectionsOf(file.text);
  const own = sections.filter((section) => !said.has(`\0${section}`) || /^#.*$/.test(section));
  const text = own.some((section) => !said.has(`\0${section}`)) ? own.join('\n\n') : '';
  for (const section of sections) said.add(`\0${section}`);
  const isEmpty = text === '' || ONLY_POINTS.test(text) || (own.length < sections.length && /^(#.*\n*)+$/.test(text));
  const found = isEmpty ? [] : [{ ...scope, path, text }];
  for (const name of hops < MAX_IMPORT_HOPS ? importsIn(file.text) : []) {
    const imported = await tree.read(`${posix.dirname(path)}/${name}`);
    if (imported) found.push(...(await expand(tree, imported, scope, said, hops + 1)));
  }
  return found;
}

async function readRules(tree: Tree, folder: string): Promise<Instruction[]> {
  const read = (name: string) => tree.read(`${folder}/${name}`);
  const override = await read('AGENTS.override.md');
  const files = [override?.text.trim() ? override : await read('AGENTS.md')];
  for (const name of ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md']) files.push(await read(name));
  const scoped = files.flatMap((file) => (file ? { file, globs: [] as string[] } : []));
  for (const path of await tree.walk(`${folder}/.claude/rules`)) {
    const file = path.endsWith('.md') && (await tree.read(path));
    if (!file) continue;
    const { front, body } = splitFrontMatter(file.text);
    const globs = globsIn(front.paths);
    scoped.push({ file: { ...file, text: body }, globs: globs.includes('**') ? [] : globs });
  }

  const said = new Set<string>();
  const found: Instruction[] = [];
  for (const { file, globs } of scoped.sort((a, b) => Math.sign(a.globs.length) - Math.sign(b.globs.length)))
    found.push(...(await expand(tree, file, { folder, globs }, globs.length > 0 ? new Set(said) : said)));
  return found;
}

/** Whether a skill is only for a person to call. Claude Code says so in the front matter, and Codex in a file beside it. */
async function isForPeople(tree: Tree, folder: string, front: Record<string, unknown>): Promise<boolean> {
  const { policy } = readYaml((await tree.read(`${folder}/agents/openai.yaml`))?.text ?? '');
  return front['disable-model-invocation'] === 'true' || Object(policy).allow_implicit_invocation === 'false';
}

async function readSkills(tree: Tree, folder: string): Promise<Instruction[]> {
  const skills = new Map<string, Instruction>();
  const textOf = (value: unknown) => (typeof value === 'string' ? value.trim().replace(/\s+/g, ' ') : '');
  for (const place of SKILL_FOLDERS) {
    for (const path of await tree.walk(`${folder}/${place}`)) {
      const file = posix.basename(path) === 'SKILL.md' && (await tree.read(path));
      if (!file) continue;
      const { front, body } = splitFrontMatter(file.text);
      const name = textOf(front.name) || posix.basename(posix.dirname(path));
      if (skills.has(name) || (await isForPeople(tree, posix.dirname(path), front))) continue;
      const about = textOf(front.description) || textOf(body.split('\n\n').find((block) => /^\s*[^#\s]/.test(block)));
      const text = firstSentences(`${name}: ${about} ${textOf(front.when_to_use)}`.trim(), MAX_DESCRIPTION);
      skills.set(name, { folder, globs: globsIn(front.paths), path: file.path, text, isSkill: true });
    }
  }
  return [...skills.values()];
}

const remembered = new BoundedMap<Instructions>(50);

/** All the instructions and skills that a commit holds. */
export async function loadInstructions(clone: Clone, commit: string): Promise<Instructions> {
  const known = remembered.get(commit);
  if (known) return known;
  const tree = await Tree.at(clone, commit);
  const all: Instruction[] = [];
  for (const [folder, names] of tree.folders) {
    if (IN_TOOL_FOLDER.test(folder) || !names.some((name) => MARKS_FOLDER.test(name))) continue;
    all.push(...(await readRules(tree, folder)), ...(await readSkills(tree, folder)));
  }
  const instructions = { all, sources: [...tree.consulted] };
  remembered.set(commit, instructions);
  return instructions;
}
