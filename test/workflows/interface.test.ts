import { existsSync, readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, inTurn, submit, task, understood } from '../support/script.js';
import { contract, page, SITE } from '../support/site.js';
import { test } from '../support/world.js';

describe.concurrent('work on an interface', () => {
  test('is seen in a browser, signed in and beside its baseline; a broken page goes back and holds its dependents', async ({
    world,
  }) => {
    const file = 'public/index.html';
    const old = '<script>console.error("An old complaint")</script>';
    const states = [
      {
        state: 'no-results',
        shows: 'A kind word',
        steps: [
          { do: 'fail', target: '/search' },
          { do: 'click', target: 'Find' },
        ],
        expect: 'No such tool',
      },
    ];
    const finds = `<p id="said"></p><button onclick="fetch('/search').then(({ status }) => said.textContent = status === 500 ? 'No such tool' : '')">Find</button>`;
    const script = {
      'implementer A': inTurn(
        change({ [file]: page(`${old}${finds}<img src="/gone.png"><script>render()</script>`) }),
        change({ [file]: page(old + finds) }),
      ),
    };
    const steps = [
      // biome-ignore lint/suspicious/noTemplateCurlyInString: the setting's own syntax.
      { do: 'fill', target: 'Password', value: '${SHED_PASSWORD}' },
      { do: 'click', target: 'Enter' },
    ];
    const build = await world.run({
      files: { ...SITE, [file]: page(`${old}Soon`) },
      tasks: [
        task('A', {
          files: [file],
          risk: ['data'],
          surfaces: [contract(file, { route: '/', states })],
        }),
        task('B', { dependsOn: ['A'] }),
      ],
      script,
      ...{
        signIn: { route: '/login.html', steps },
        allow: ['SHED_PASSWORD'],
        env: { SHED_PASSWORD: 'open-sesame-123' },
      },
      images: true,
    });
    const { model, end } = build;

    expect(end.tasks).toMatchObject([{ state: 'landed', attempts: 2 }, { state: 'landed' }]);
    const refusal = model.of('implementer', 'A')[1].news;
    for (const problem of [
      'GET /gone.png answered 404',
      'ReferenceError: render is not defined',
      'Images must have alternative text',
    ])
      expect(refusal).toContain(problem);
    expect(refusal).not.toContain('An old complaint');
    expect(model.requests.findIndex(({ task: id }) => id === 'B')).toBeGreaterThan(
      model.requests.findLastIndex(({ task: id }) => id === 'A'),
    );

    const [review] = model.of('reviewer', 'A');
    expect(JSON.stringify(review.body).match(/data:image\/jpeg;base64,\/9j/g)).toHaveLength(4);
    expect(review.body.messages[1].content[0].text).toContain('/ (no-results) at 1280 px');
    const report = await build.yard.report(build.id);
    expect(report).toMatch(
      /- A, attempt 1: failed\.[\s\S]*- A, attempt 2: passed\.\n {2}- .*as before the task: Console error: An old complaint/,
    );
    const [, before, after] = /A: \/ at 375 px \| !\[Before\]\(<(.*?)>\) \| !\[After\]\(<(.*?)>\)/.exec(report);
    expect(readFileSync(before)).not.toEqual(readFileSync(after));
    await build.yard.export(build.id, world.path('export'));
    expect(
      existsSync(
        world.path('export', /<(screenshots\/.*?)>/.exec(readFileSync(world.path('export/report.md'), 'utf8'))[1]),
      ),
    ).toBe(true);
  });

  test('needs a contract from a planner, gets the design context and a critic, and with no dev server is skipped', async ({
    world,
  }) => {
    const repo = world.repo(PROJECT);
    repo.write({
      '.nightyard/design-context/context.json': JSON.stringify({ schemaVersion: 1, mood: 'A potting shed at dusk' }),
      '.nightyard/design-context/assets/logo.svg': '<svg>spade</svg>',
    });
    const states = [{ state: 'empty', shows: 'An invitation to add a tool' }];
    const planned = (more) => submit({ tasks: [task('A', { files: ['src/List.tsx'], ...more }), task('B')] });
    const script = {
      intake: understood({ size: 'medium' }),
      planner: inTurn(planned(), planned({ surfaces: [contract('src/List.tsx', { states })] })),
      'implementer A': inTurn(
        bash('cat $DESIGN_FILES/assets/logo.svg'),
        change({ 'src/List.tsx': `<img src="a.png" />\n`.repeat(12) }),
      ),
      critic: submit({ warnings: ['The empty list says nothing.'] }),
    };
    const build = await world.run({ repo, script, checks: ['make test'] });
    const { model } = build;

    expect(build.end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect(model.of('planner')[1].news).toContain(
      'A: src/List.tsx is or holds a surface of the interface, and has no input/output contract',
    );
    const [opening, next] = model.of('implementer', 'A');
    expect(opening.text).toMatch(/<contracts>[\s\S]*A potting shed at dusk[\s\S]*Space Grotesk/);
    expect(next.results).toEqual(['<svg>spade</svg>']);
    expect((await build.yard.tasks(repo.path).list()).map(({ kind }) => kind)).toEqual(['ui', 'ui']);
    expect(model.of('implementer', 'B')[0].text).not.toMatch(/design_context|design_guidance/);
    expect(model.of('critic').map(({ text }) => text)).toEqual([
      expect.stringContaining('empty state of The list: An invitation'),
    ]);
    expect(model.of('reviewer', 'A')[0].text).toMatch(
      /No browser saw this change[\s\S]*The critic warns: The empty list/,
    );
    expect(await build.yard.report(build.id)).toMatch(
      /A, attempt 1: skipped, because the project has no dev server.*\n {2}- Static checks: src\/List.tsx: an image has no alt text[\s\S]*A: The critic warns/,
    );
  });
});
