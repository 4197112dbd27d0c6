import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { fairLength, holds, isShared, withoutRepeats } from '../../core/context/instructions/choose.js';
import { loadInstructions } from '../../core/context/instructions/load.js';
import { flagOf } from '../../core/ecosystems/paths.js';
import { Clone } from '../../core/git/clone.js';
import { test } from '../support/workspace.js';

/** Commits these files and symbolic links, and loads their instructions. */
function load(machine, files, links = {}) {
  const repo = machine.repo(null);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(repo.path, path)), { recursive: true });
    symlinkSync(target, join(repo.path, path));
  }
  const commit = repo.commit(files);
  return loadInstructions(new Clone(`${repo.path}/.git`, { subdir: '' }, machine.env), commit);
}

const listed = ({ all }) => all.map(({ folder, globs, path, text }) => [[folder, ...globs].join(' '), path, text]);
const skill = (front, body = 'The steps.') => `---\n${front}\n---\n${body}\n`;

test('instructions are found under every name, with the files that they are for', async ({ machine }) => {
  const found = await load(machine, {
    'AGENTS.md': 'Overridden.',
    'AGENTS.override.md': 'Override.',
    'CLAUDE.md': '\ufeffClaude.\r\n\r\n<!-- For people. -->\r\n',
    '.claude/CLAUDE.md': 'Hidden.',
    '.claude/rules/a/list.md': '---\npaths:\n  - "src/**/*.ts"\n  - lib/**\n---\nListed.',
    '.claude/rules/bare.md': '---\npaths: {src,lib}/*.{c,h}, **/*.py\n---\nUnquoted.',
    '.claude/rules/plain.md': 'Always.',
    '.claude/rules/notes.txt': 'No rule.',
    'src/AGENTS.override.md': '\n',
    'src/AGENTS.md': 'Nested.',
  });

  expect(listed(found)).toEqual([
    ['.', 'AGENTS.override.md', 'Override.'],
    ['.', 'CLAUDE.md', 'Claude.'],
    ['.', '.claude/CLAUDE.md', 'Hidden.'],
    ['.', '.claude/rules/plain.md', 'Always.'],
    ['. src/**/*.ts lib/**', '.claude/rules/a/list.md', 'Listed.'],
    ['. {src,lib}/*.{c,h} **/*.py', '.claude/rules/bare.md', 'Unquoted.'],
    ['src', 'src/AGENTS.md', 'Nested.'],
  ]);
});

test('imports are followed for four hops, but not in code, in a circle or out of the repository', async ({
  machine,
}) => {
  writeFileSync(`${machine.root}/outside.md`, 'Outside.');
  const outside = `@../outside.md @${machine.root}/outside.md @~/no.md @up.md @absolute.md @loop.md`;
  const text = `See @docs/1.md, (@a\\ b.json) and me@no.md. Not \`@no.md\` @logo.png ${outside}\n\n\`\`\`\n@no.md\n\`\`\``;
  const files = { 'CLAUDE.md': text, 'no.md': 'No.', 'a b.json': '{"x": " @no.md "}', 'logo.png': 'a\0b' };
  for (const n of [1, 2, 3, 4, 5]) files[`docs/${n}.md`] = `@${n + 1}.md#part @../CLAUDE.md`;
  const links = { 'up.md': '../outside.md', 'absolute.md': `${machine.root}/outside.md`, 'loop.md': 'loop.md' };

  const { all } = await load(machine, files, links);
  expect(all.map(({ path }) => path)).toEqual(['CLAUDE.md', ...[1, 2, 3, 4].map((n) => `docs/${n}.md`), 'a b.json']);
});

test('what two files of a folder both say is kept once', async ({ machine }) => {
  const files = {
    'AGENTS.md': '# For Codex\n\n## Style\n\nTabs.\n\n## Tests\n\nRun them.',
    'CLAUDE.md': '# For Claude\n\n## Style\n\nTabs.\n\n## Tests\n\nRun them twice.',
    'a/AGENTS.md': 'A.',
    'a/CLAUDE.md': '@AGENTS.md\n',
    'b/AGENTS.md': 'B.',
    'c/AGENTS.md': '# One\n\n## C\n\nC.',
    'c/CLAUDE.md': '# Other\n\n## C\n\nC.',
  };

  expect(listed(await load(machine, files, { 'b/CLAUDE.md': 'AGENTS.md' }))).toEqual([
    ['.', 'AGENTS.md', files['AGENTS.md']],
    ['.', 'CLAUDE.md', '# For Claude\n\n## Tests\n\nRun them twice.'],
    ['a', 'a/AGENTS.md', 'A.'],
    ['b', 'b/AGENTS.md', 'B.'],
    ['c', 'c/AGENTS.md', files['c/AGENTS.md']],
  ]);
});

test('skills are listed once, except those that only a person may call', async ({ machine }) => {
  const files = {
    '.agents/skills/db/SKILL.md': skill('name: migrate\ndescription: >\n  Adds a\n  migration.'),
    '.agents/skills/quiet/SKILL.md': skill('description: Quiet.'),
    '.agents/skills/quiet/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: false\n',
    '.claude/skills/deploy/SKILL.md': skill('description: Deploys.\ndisable-model-invocation: true'),
    'shared/icons/SKILL.md': skill('description: Use when: an icon is added'),
    'web/.codex/skills/bare/SKILL.md': '# Bare\n\nIts first paragraph.\n\nMore.',
  };
  const links = {
    '.claude/skills/db': '../../.agents/skills/db',
    '.claude/skills/icons': '../../shared/icons',
    '.claude/skills/circle': '.',
  };

  expect(listed(await load(machine, files, links))).toEqual([
    ['.', '.agents/skills/db/SKILL.md', 'migrate: Adds a migration.'],
    ['.', 'shared/icons/SKILL.md', 'icons: Use when: an icon is added'],
    ['web', 'web/.codex/skills/bare/SKILL.md', 'bare: Its first paragraph.'],
  ]);
});

test('a change to anything that feeds the instructions is flagged', async ({ machine }) => {
  const files = { 'docs/rules.md': '@style.md @later.md', 'docs/style.md': 'Style.', 'kit/a/SKILL.md': 'A.' };
  const links = { 'AGENTS.md': 'hop.md', 'hop.md': 'docs/rules.md', '.claude/skills': '../kit' };
  const { sources: ruleFiles } = await load(machine, files, links);
  const isFlagged = (path) =>
    flagOf({ path, status: 'added' }, { text: '', changedScripts: [], hooksFolder: null, ruleFiles }) !== null;

  const feeding = ['hop.md', ...Object.keys(files), 'docs/later.md', 'kit/b/run.sh', 'x/.agents/skills/c/SKILL.md'];
  expect([...feeding, 'docs/other.md', 'kitchen.md'].filter(isFlagged)).toEqual(feeding);
});

const rule = (folder, text = folder, globs = []) => ({ folder, globs, path: `${folder}/AGENTS.md`, text });

test.for([
  ['src', [], 'src/a/b.ts', true],
  ['src', [], 'src/**', true],
  ['src/a', [], 'src/**', false],
  ['src', [], 'srcs/a.ts', false],
  ['web', ['*.css'], 'web/a.css', true],
  ['web', ['**/*.css'], 'a.css', false],
])('the folder %s with the globs %j holds %s: %s', ([folder, globs, path, expected]) => {
  expect(holds({ folder, globs }, path)).toBe(expected);
});

test('a project in a subfolder shares the instructions of each folder above it', () => {
  const folders = ['.', 'apps', 'apps/web', 'apps/web/src', 'apps/api'];
  expect(folders.filter((folder) => isShared(rule(folder), 'apps/web'))).toEqual(['.', 'apps', 'apps/web']);
});

test('a text that an agent has is only named again, and only if it applies to more files', () => {
  const given = [rule('.', 'Root.'), rule('a', 'Same.')];
  const wanted = [rule('b', 'Root.'), rule('a/deeper', 'Same.'), rule('c', 'Same.'), rule('d')];
  expect(withoutRepeats(wanted, given, '.')).toEqual([{ ...wanted[2], sameAs: 'a/AGENTS.md' }, wanted[3]]);
});

test('long instructions are cut so that short ones stay whole', () => {
  expect([fairLength([500, 10, 900], 410), fairLength([10, 20], 100)]).toEqual([200, 100]);
});
