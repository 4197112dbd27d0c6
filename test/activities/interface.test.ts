import { describe, expect, test } from 'vitest';
import { compare } from '../../activities/task/browser/compare.js';
import { planScenarios, routeOf } from '../../activities/task/browser/scenarios.js';
import { findingsIn } from '../../activities/task/browser/static-checks.js';
import { isInterface } from '../../core/ecosystems/ui-paths.js';
import { ADAPTERS } from '../../core/models/adapters.js';
import { measure } from '../../core/models/measure.js';
import { contractFaults, withoutSteps } from '../../core/plans/contracts.js';
import { task } from '../support/script.js';
import { contract } from '../support/site.js';

test('components, pages, themes and styles are the interface, and tests and the API are not', () => {
  const inside = [
    'src/App.tsx',
    'a/B.vue',
    'index.html',
    'src/theme.ts',
    'app/globals.css',
    'src/components/menu.js',
    'app/docs/page.js',
    'src/**/*.{ts,tsx}',
  ];
  const outside = [
    'src/App.test.tsx',
    'test/page.html',
    'pages/api/list.ts',
    'app/list/route.ts',
    'src/db.ts',
    'docs/index.html',
    'src/**',
  ];
  expect([...inside, ...outside].filter(isInterface)).toEqual(inside);
});

describe("a planner's contract", () => {
  const datum = (shape, control, renderer, options) => ({ name: 'x', shape, control, renderer, options });
  const withData = (...data) => ({ surfaces: [contract('a.tsx', { data })] });
  test.for([
    ['is needed for a surface', {}, 'a.tsx is or holds a surface'],
    ['is needed for a folder that holds one', { files: ['src/**'] }, 'src/** is or holds a surface'],
    ['is needed for each', { files: ['a.tsx', 'b.vue'], ...withData() }, 'b.vue is or holds'],
    ['is not needed for copy', { copyOnly: true }, null],
    ['is not needed for other code', { files: ['lib/**', 'a.css'] }, null],
    ['accounts for every state', { surfaces: [contract('a.tsx', { absentStates: ['empty'] })] }, 'filled, focused'],
    ['fits controls to shapes', withData(datum('long-text', 'input', 'text')), 'its control is textarea'],
    ['fits renderers to shapes', withData(datum('markdown', 'editor', 'text')), 'its renderer is sanitised-preview'],
    [
      'may select among seven',
      withData(datum('choice', 'select', 'text', 7), datum('chart', 'none', 'chart-with-table')),
      null,
    ],
    ['searches among eight', withData(datum('choice', 'select', 'text', 8)), 'its control is searchable-select'],
  ])('%s', ([, more, fault]) => {
    const faults = contractFaults([task('A', { files: ['a.tsx'], ...more })], ['src/App.jsx', 'lib/db.js']);
    expect(faults).toEqual(fault ? [expect.stringContaining(fault)] : []);
  });
});

describe('a browser check', () => {
  test.for([
    ['app/(shop)/cart/page.tsx', '/cart'],
    ['apps/web/src/app/page.js', '/'],
    ['src/routes/about/+page.svelte', '/about'],
    ['pages/blog/index.vue', '/blog'],
    ['pages/_app.tsx', undefined],
    ['pages/500.tsx', undefined],
    ['src/app/menu.component.html', undefined],
    ['public/help.html', '/help.html'],
    ['index.html', '/'],
  ])('finds %s at %s', ([path, route]) => expect(routeOf(path, ['next.config.js'])).toBe(route));

  const planFor = (path, surfaces = []) =>
    planScenarios([{ path }], { files: ['a.html', 'b.html'], surfaces, routes: [] });

  test('looks at other pages only for what they may share, and reports one that it cannot find', () => {
    const routesFor = (path) => planFor(path).scenarios.map(({ route }) => route);
    expect(['b.html', 'src/pages/settings.tsx'].map(routesFor)).toEqual([
      ['/b.html', '/'],
      ['/', '/a.html', '/b.html'],
    ]);
    expect(planFor('app/tools/[id]/page.tsx').omitted).toEqual(['/tools/[id]']);
  });

  test("plays a contract's states, but not one that has been found unplayable", () => {
    const states = ['empty', 'error'].map((state) => ({ state, shows: 'A line', expect: 'Oh' }));
    const surfaces = [withoutSteps(contract('a.tsx', { route: '/', states }), ['error'])];
    expect(planFor('a.tsx', surfaces).scenarios.map(({ state }) => state)).toEqual(['', 'empty']);
  });

  const seen = (more) => ({ sights: [{ faults: [], remarks: [], shots: [], ...more }] });
  const having = (...faults) => seen({ faults });
  const stopped = (kind) => ({ sights: [], stop: { kind, text: kind } });
  const [broken, locked, missing] = ['broken', 'locked', 'missing'].map((unseen) => seen({ unseen, faults: ['x'] }));
  const contrast = (at) => `Accessibility: Contrast, at ${at}`;
  test.for([
    ['passes a sound page', seen(), seen(), 'passed'],
    ['passes an old fault', having('at a.js:3', contrast('.b')), having('at a.js:2', contrast('.a')), 'passed'],
    ['fails one more of an old fault', having(contrast('.a'), contrast('.b')), having(contrast('.a')), 'failed'],
    ['fails another status', having('GET /a answered 500.'), having('GET /a answered 401.'), 'failed'],
    ['fails a fault of a new page', having('x'), missing, 'failed'],
    ['fails a page that has gone', missing, seen(), 'failed'],
    ['fails a page that has broken', broken, seen(), 'failed'],
    ['fails a page that turns the fixture away', locked, seen(), 'failed', { hasSignIn: true }],
    ['fails a server that used to start', stopped('server'), seen(), 'failed'],
    ['fails a new server that does not start', stopped('server'), stopped('absent'), 'failed'],
    ['is skipped if that happens again', stopped('server'), stopped('absent'), 'skipped', { serverFailedBefore: true }],
    ['fails a sign-in that used to work', stopped('sign-in'), seen(), 'failed'],
    ['is skipped if the server never started', stopped('server'), stopped('server'), 'skipped'],
    ['is skipped if the sign-in never worked', stopped('sign-in'), stopped('sign-in'), 'skipped'],
    ['is skipped if the page never loaded', broken, broken, 'skipped'],
    ['is skipped without a browser', stopped('absent'), stopped('absent'), 'skipped'],
    ['is skipped at a locked page', locked, locked, 'skipped'],
    ['is skipped if no guess was a page', missing, missing, 'skipped'],
  ])('%s', ([, after, before, outcome, circumstances = {}]) => {
    const { problems, reason } = compare(planFor('index.html'), after, before, circumstances);
    expect(problems.length > 0 ? 'failed' : reason ? 'skipped' : 'passed').toBe(outcome);
  });

  test('falls back on what the text shows to be new', () => {
    const before = '<img src="a"><label>Name <input /></label>';
    expect(
      findingsIn(
        before,
        `${before}<div onClick={() => go()}>Go</div><input onChange={(e) => set(e)} aria-label="Age" />`,
      ),
    ).toEqual(['something is clicked that a keyboard cannot reach']);
  });
});

test.for([
  ['chat', '{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,AAAA"}}'],
  ['responses', '{"type":"input_image","image_url":"data:image/jpeg;base64,AAAA"'],
  ['messages', '{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"AAAA"}'],
])('a screenshot goes over %s, and is reserved for as an image', ([api, part]) => {
  const conversation = { messages: [{ role: 'user', text: 'Look.', images: ['a'] }], tools: [], images: { a: 'AAAA' } };
  const model = { api, model: 'm', endpoint: 'http://127.0.0.1/v1' };
  expect(JSON.stringify(ADAPTERS[api].encode(conversation, model))).toContain(part);
  const [shown, plain] = [conversation.images, {}].map((images) => measure({ ...conversation, images }, model).bound);
  expect(shown - plain).toBe(40_000);
});
