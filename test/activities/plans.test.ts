import { describe, expect, test } from 'vitest';
import { architectureFaults, briefFaults } from '../../activities/planning/design.js';
import { numberIn } from '../../activities/planning/targets.js';
import { endpointsOf } from '../../core/plans/endpoints.js';
import { sectionsOf } from '../../core/plans/markdown.js';
import { indexDocuments } from '../../core/plans/refs.js';
import { architecture, BRIEF } from '../support/large.js';

const anchorsOf = (text) => sectionsOf(text).map(({ anchor }) => anchor);
const faultsOf = (text) =>
  indexDocuments({ 'architecture.md': text }).faults.map(
    ({ anchor, problem }) => `${anchor} ${/missing|misplaced|duplicate|N\/A without/.exec(problem)}`,
  );

describe('anchors', () => {
  test('are kebab-case paths without numbers or annotations', () => {
    const text =
      "# 1. Data Model\n## 1.2 `User's` *Entities*\n### 3) POST /a/:id (provides: a)\n## 2FA & Keys\n# II. Überblick\nSetext\n======";
    expect(anchorsOf(text)).toEqual([
      ...['#data-model', '#data-model/users-entities', '#data-model/users-entities/post-a-id', '#data-model/2fa-keys'],
      ...['#überblick', '#setext'],
    ]);
  });

  test('leave out a title, front matter, and what only looks like a heading', () => {
    const text = '---\ntitle: x\n---\n# Title\n## A\n```\n# code\n```\n> # quoted\n\n<!--\n# hidden\n-->\n### B\n## C';
    expect(sectionsOf(text).map(({ anchor, start, end }) => [anchor, start, end])).toEqual([
      ['#a', 5, 14],
      ['#a/b', 14, 14],
      ['#c', 15, 15],
    ]);
  });

  test('have a topic of one sentence', () => {
    const text = '# A\nIt uses e.g. Redis,\nat v1.2. More.\n# 2. B\n| x | y |\n|-|-|\n# C\n- a list:';
    expect(sectionsOf(text).map(({ topic }) => topic)).toEqual(['It uses e.g. Redis, at v1.2.', 'B.', 'a list.']);
  });

  test('of quality targets are their flat keys', () => {
    const { index, faults } = indexDocuments({
      'q.json': '{\n"p95_ms": {\n"description": "Fast. Very."\n},\n"size": 1, "size": 2}',
    });
    expect(index.anchors[0]).toEqual({
      file_path: 'q.json',
      anchor: '#p95_ms',
      topic: 'Fast.',
      line_start: 2,
      line_end: 4,
    });
    expect(faults).toMatchObject([{ anchor: '#size' }]);
  });
});

describe('an architecture', () => {
  const onDevice = architecture({ Backend: null, 'Data Model/Migrations': null }).replace('# Frontend', '# App');
  const scopeFirst = `# Scope\n\nAll.\n\n${architecture({ Scope: null })}`;

  test.for([
    ['that is whole', architecture(), []],
    ['under one title', `# Shop\n\n${architecture().replace(/^#/gm, '##')}`, []],
    ['with more headings', architecture({ Risks: 'Some.', 'Risks/Load': 'High.' }), []],
    ['of an on-device app', onDevice, []],
    [
      'of an app with a store',
      onDevice.replace('Products and orders.', 'Notes, in SQLite.'),
      ['#data-model/migrations missing'],
    ],
    [
      'that stores nothing',
      architecture({ 'Backend/Persistence': 'N/A: stateless.', 'Data Model/Migrations': null }),
      [],
    ],
    [
      'with a heading that is N/A as a whole',
      architecture({ Frontend: null }).replace('# Backend', '# Frontend\n\nN/A: an API.\n\n$&'),
      [],
    ],
    [
      'that stores data without migrations',
      architecture({ 'Data Model/Migrations': null }),
      ['#data-model/migrations missing'],
    ],
    ['without a heading', architecture({ 'Out of Scope': null }), ['#out-of-scope missing']],
    ['with a bare N/A', architecture({ 'Security/Auth': 'N/A.' }), ['#security/auth N/A without']],
    ['out of order', scopeFirst, ['#scope misplaced']],
    [
      'with a stray subsection',
      architecture({ 'Security/Auth': null, 'Backend/API': 'Some.\n\n## Auth\n\nYes.' }),
      ['#security/auth misplaced'],
    ],
    [
      'with a subsection twice',
      architecture({ 'Security/Auth': 'One.\n\n## 2. Auth\n\nTwo.' }),
      ['#security/auth duplicate'],
    ],
  ])('%s', ([, text, faults]) => expect(faultsOf(text)).toEqual(faults));

  test('for the web needs a backend', () =>
    expect(faultsOf(architecture({ Backend: null }))).toContain('#backend missing'));

  test('has its endpoints read from headings, lists and tables, but not from code or passing mentions', () => {
    const api = [
      '### `GET /a?q=` (provides: one) (consumes: two, three)\nUnlike PUT /other, it reads.',
      '```\nDELETE /sample\n```',
      '| POST | /b | (provides: two) |',
      '1. **PUT /c/:id**\n   (provides: three)',
    ];
    expect(endpointsOf(architecture({ 'Backend/API': api.join('\n\n') }))).toEqual([
      { name: 'GET /a', provides: ['one'], consumes: ['two', 'three'] },
      { name: 'POST /b', provides: ['two'], consumes: [] },
      { name: 'PUT /c/:id', provides: ['three'], consumes: [] },
    ]);
  });

  test.for([
    [{ 'Backend/API': '- GET /a (provides: nope)' }, '{}', 'names "nope"'],
    [
      {
        'Backend/API':
          '- GET /a (provides: catalogue) (consumes: checkout)\n- GET /b (provides: checkout) (consumes: catalogue)',
      },
      '{}',
      'consume each other',
    ],
    [{ 'Backend/API': 'The usual.' }, '{}', 'must list each endpoint'],
    [{ 'Frontend/Layout': 'One page.' }, '{}', 'whether anything is public'],
    [{ 'Infrastructure/Env Vars': 'PORT.' }, '{}', 'Name, Service, Secret and Required'],
    [{ 'Security/Auth': '' }, '{}', '#security/auth is empty'],
    [{}, '{"speed": {"command": "x"}}', 'needs one of "atMost" and "atLeast"'],
    [{}, '[]', 'is not a JSON object'],
  ])('goes back to the architect with %o and %s', ([changes, targets, fault]) => {
    expect(architectureFaults(architecture(changes), targets, ['catalogue', 'checkout'])).toEqual([
      expect.stringContaining(fault),
    ]);
  });
});

test('a product brief needs users, features and a scope', () => {
  expect(briefFaults(BRIEF)).toEqual([]);
  expect(briefFaults('# Features\n\nSome.\n\n# Scope\n')).toEqual([
    'design-doc.md#users is missing.',
    'design-doc.md#features needs a subsection for each feature.',
    'design-doc.md#scope is empty.',
  ]);
});

test("a target's number is the only one on the last line", () => {
  const outputs = ['warming 3 up\n12.5\n', 'p95: 40 ms', '-1e3', '87%', '3 of 4', '1,200', 'done', ''];
  expect(outputs.map(numberIn)).toEqual([12.5, 40, -1000, 87, null, null, null, null]);
});
