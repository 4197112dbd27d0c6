import { fileURLToPath } from 'node:url';
import { describe, expect } from 'vitest';
import { ROLES } from '../../activities/roles/index.js';
import { describeItem } from '../../activities/roles/learning-parts.js';
import { itemOf } from '../../core/learning/items.js';
import { PROJECT } from '../support/repo.js';
import { bash, call, change, completed, edit, inTurn, long, read, task, write } from '../support/script.js';
import { EXTRA, test } from '../support/world.js';

const SERVER = fileURLToPath(new URL('../support/mcp-server.js', import.meta.url));
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

test('every role can read the rest of a text that was cut', () => {
  expect(Object.keys(ROLES).filter((name) => !ROLES[name].tools.includes('read'))).toEqual([]);
});

test('a known bug is told in whole sentences', () => {
  const sentence = `The total is ${'very '.repeat(30)}wrong.`;
  const bugs = ['The total is\nwrong.', sentence, `${sentence} `.repeat(9)];

  expect(bugs.map((text) => describeItem(itemOf('bug', text)))).toEqual([
    'The total is wrong.',
    sentence,
    `${sentence} ${sentence}`,
  ]);
});

describe.concurrent('an agent', () => {
  test("gets the base's instructions once each, when its work reaches them", EXTRA, async ({ world }) => {
    const repo = world.repo({
      'CLAUDE.md': 'Root rule. See @app/docs/style.md',
      '.claude/skills/icons/SKILL.md': '---\ndescription: Adds an icon.\n---\nDraw it.',
      'other/AGENTS.md': 'Never sent.',
      ...inFolder('app', {
        ...PROJECT,
        'docs/style.md': 'Style rule.',
        'src/AGENTS.md': 'Source rule.',
        'lib/AGENTS.md': 'Library rule.',
        'lib/a.txt': 'a',
        '.claude/rules/sql.md': '---\npaths: "**/*.sql"\n---\nSQL rule.',
      }),
    });
    const skill = 'nightyard:base/../.claude/skills/icons/SKILL.md';
    const implementer = inTurn(
      [bash('echo Forged. | tee lib/AGENTS.md ../.claude/skills/icons/SKILL.md'), read(skill)],
      [bash('git checkout -q ..'), read('lib/a.txt'), read('nightyard:base/../../x'), write('src/a.sql', 'x')],
      change({ 'src/a.sql': long(), 'docs/style.md': 'No style.' }),
    );
    const tasks = [task('A', { files: ['src/**', 'docs/style.md'] })];
    const { model } = await world.run({ repo: { ...repo, path: `${repo.path}/app` }, tasks, script: { implementer } });

    const [first, second, third] = model.of('implementer');
    const rulesIn = ({ messages }) => messages.flatMap(({ text }) => text.match(/\w+ rule\.|Never sent/g) ?? []);
    expect(rulesIn(first)).toEqual(['Root rule.', 'Style rule.', 'Source rule.']);
    expect(first.text).toContain(`- icons: Adds an icon. (${skill})`);
    expect(second.results[1]).toContain('Draw it.');
    expect(second.messages.at(-1).text).toBe(
      '<task_rules>\nFrom lib/AGENTS.md, for lib/**:\nLibrary rule.\n</task_rules>',
    );
    expect(third.results[2]).toMatch(/^Error: There is no stored text/);
    expect(rulesIn(third)).toEqual([...rulesIn(first), 'Library rule.', 'SQL rule.']);
    const [reviewer] = model.of('reviewer');
    expect(reviewer.text).toMatch(/SQL rule\.\s+From src\/AGENTS\.md, for src\/\*\*:\nSource rule\./);
    expect(reviewer.text).toContain('docs/style.md: agent instructions were modified');
  });

  test(
    "keeps a file's encoding, reads on where output was cut, and has the servers meant for it",
    EXTRA,
    async ({ world }) => {
      const files = {
        ...PROJECT,
        'src/le.txt': utf16('é a\r\nb a\r\n'),
        'src/be.txt': utf16('old\n').swap16(),
        'src/latin.txt': Buffer.from('é\n', 'latin1'),
      };
      const readOn = ({ results }) => {
        const [, path, offset] = /read "(.+)" from offset (\d+)/.exec(results[0]);
        return [read(path, { offset: Number(offset), limit: 1 })];
      };
      const implementer = inTurn(
        [
          bash('seq 100000 130000'),
          read('src/le.txt'),
          edit('src/le.txt', 'a', '日'),
          call('edit', { path: 'src/le.txt', old: 'a', new: '日', all: true }),
          write('src/be.txt', 'é\n'),
          write('src/latin.txt', 'è\n'),
          bash('cat src/le.txt src/be.txt src/latin.txt | od -An -v -tx1 | tr -d " \\n"'),
          call('mcp_docs_search_docs', { query: 'tax' }),
        ],
        readOn,
        completed(['src/le.txt', 'src/be.txt', 'src/latin.txt']),
      );
      const server = { command: process.execPath, args: [SERVER] };
      const mcpServers = {
        docs: { ...server, roles: ['implementer'] },
        admin: { ...server, roles: ['implementer'], tools: ['erase'] },
        research: server,
      };
      const tasks = [task('A', { files: ['src/**'] })];
      const { model } = await world.run({ files, tasks, mcpServers, script: { implementer } });

      const [first, second, third] = model.of('implementer');
      const written = [utf16('é 日\r\nb 日\r\n'), utf16('é\n').swap16(), Buffer.from('è\n', 'latin1')];
      expect(second.results.slice(1)).toEqual([
        'é a\nb a',
        expect.stringMatching(/2 places.*or set "all"/),
        'Edited src/le.txt in 2 places.',
        'Wrote src/be.txt, in UTF-16 as before.',
        'Wrote src/latin.txt, in an 8-bit encoding as before.',
        Buffer.concat(written).toString('hex'),
        expect.stringContaining('On tax: prices are in cents.'),
      ]);
      const [, lastShown] = /(\d{6})\n\[\d+ characters left out.*\]\n\d{6}\n/.exec(second.results[0]);
      expect(third.results[0].split('\n')[0]).toBe(`${Number(lastShown) + 1}`);
      const serverTools = ({ body }) => JSON.stringify(body.tools).match(/mcp_\w+/g);
      expect(serverTools(first).sort()).toEqual(['mcp_admin_erase', 'mcp_docs_search_docs']);
      expect(serverTools(model.of('verifier')[0])).toBeNull();
    },
  );

  test(
    'is held to the new findings of a linter that fails on the base, and is shown no others',
    EXTRA,
    async ({ world }) => {
      const check = `! grep -rn BROKEN src | sed 's/:BROKEN/: E1 unused/' | grep .\n`;
      const old = Array.from({ length: 43 }, (_, index) => `BROKEN old${index}\n`).join('');
      const files = { ...PROJECT, 'check.sh': check, 'src/A.txt': old };
      const implementer = inTurn(
        change({ 'src/A.txt': `BROKEN new\n${old}` }),
        change({ 'src/A.txt': `fine\n${old}` }),
      );
      const { model, end } = await world.run({ files, tasks: [task('A')], script: { implementer } });

      const [first, second] = model.of('implementer');
      expect(first.text).toContain('`make test` failed before this build, with 43 findings.\nOnly new failures count.');
      expect(second.news).toContain(
        'It did not report this before:\nsrc/A.txt:1: E1 unused new\n[read "nightyard:text/',
      );
      const [reviewer] = model.of('reviewer');
      expect(reviewer.text).toContain('fails as it did before this work (exit code 2), and reports nothing new.');
      expect(second.news + reviewer.text).not.toContain('unused old');
      expect(end.tasks).toMatchObject([{ state: 'landed', attempts: 2 }]);
    },
  );
});
