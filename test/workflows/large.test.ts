import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { serve } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { describe, expect } from 'vitest';
import {
  architecture,
  BRIEF,
  briefed,
  decision,
  designed,
  designedTask,
  finding,
  judged,
  LARGE,
  tried,
} from '../support/large.js';
import { docsServer } from '../support/mcp-docs.js';
import { PROJECT } from '../support/repo.js';
import {
  bash,
  call,
  change,
  completed,
  gate,
  inTurn,
  long,
  met,
  pass,
  read,
  submit,
  understood,
} from '../support/script.js';
import { EXTRA, optionsOf, states, test } from '../support/world.js';

const logOf = (text) =>
  text
    .split('\n')
    .filter((line) => line.startsWith('{"'))
    .map((line) => JSON.parse(line));
const rolesOf = (model) => [...new Set(model.requests.map(({ role }) => role))];
const phasesOf = async (build) => (await build.events('phase')).map((line) => line.replace('Phase: ', '')).join(' ');

describe.concurrent('a large build', () => {
  test('researches, designs and plans, has code check each of those, and launches', async ({ world }) => {
    mkdirSync(world.path('notes'));
    writeFileSync(world.path('notes/rules.txt'), 'First line.\nOrders close at noon.\n');
    const key = 'docs-key-0123456789';
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the setting's own syntax.
    const docs = { command: 'node', args: [resolve('test/support/mcp-server.js')], env: { DOCS_KEY: '${MY_KEY}' } };
    const found = (text, file, quote) => submit({ findings: [{ finding: text, sources: [{ file, quote }] }] });
    const tasks = [
      designedTask('B', 'checkout', { endpoints: ['POST /orders'] }),
      designedTask('A', 'catalogue', {
        endpoints: ['GET /products'],
        quotes: [{ kind: 'business-rule', file: 'design-doc.md', line: 3, quote: 'that is sold out is shown last' }],
        refs: [
          { ref: 'architecture.md#backend/api', use: 'primary' },
          { ref: 'architecture.md#security/auth', use: 'conditional', when: 'you touch tokens' },
        ],
      }),
    ];
    const falseTask = designedTask('A', 'catalogue', {
      quotes: [{ kind: 'api', file: 'architecture.md', quote: 'GET /everything' }],
      refs: [{ ref: 'architecture.md#backend/apis', use: 'primary' }],
      fixed: [
        { aspect: 'prominence', element: 'Buy', value: 'primary', essential: true, userSaid: 'It must stand out' },
      ],
    });
    const script = {
      ...LARGE,
      researcher: ({ text, turn }) => {
        if (text.includes('server "docs"'))
          return turn === 1
            ? call('mcp_search_docs', { query: 'money' })
            : found('Prices are whole cents.', 'output', 'prices are in cents');
        if (text.includes('These attachments'))
          return found('There is a deadline.', 'nightyard:context/notes/rules.txt', 'close at noon');
        return found('The app counts.', 'src/app.txt', turn === 1 ? 'four five' : 'two three');
      },
      product: inTurn(briefed(BRIEF.replace('## checkout', '## Check Out')), briefed()),
      architect: inTurn(
        designed({ text: architecture({ 'Data Model/Entities': null, 'Backend/API': '- GET /products' }) }),
        designed({ decisions: [decision()] }),
      ),
      planner: inTurn(submit({ tasks: [falseTask] }), submit({ tasks })),
      'implementer A': inTurn(
        [read('architecture.md#backend/api'), read('architecture.md#nowhere'), read('nightyard:log')],
        change({ 'src/A.txt': 'a', 'docs/plans/architecture.md': 'Mine now.' }),
        [
          bash('git checkout HEAD docs/plans'),
          completed(['src/A.txt'], {
            departures: [decision({ decision: 'How are products sorted?', rejected_alternatives: [] })],
          }),
        ],
      ),
    };
    const build = await world.run({
      script,
      context: [world.path('notes')],
      mcpServers: { docs },
      env: { MY_KEY: key },
    });
    const { model, repo, end } = build;

    expect(end).toMatchObject({ state: 'done', verified: true });
    expect(await phasesOf(build)).toBe('research design plan execute quality verify launch deliver');
    // B is listed first and names no dependency, but consumes the endpoint of A.
    expect(repo.landed(end)).toEqual(['docs-1', 'docs-2', 'A', 'B', 'docs-3']);
    expect(await build.yard.checks(build.id)).toMatchObject([{ standing: 'passed' }]);

    const served = model.of('researcher').filter(({ text }) => text.includes('server "docs"'));
    expect(served[0].tools).toEqual(['mcp_search_docs', 'read', 'bash', 'submit']);
    expect(served[1].results).toEqual(['On money: prices are in cents. Key: [masked]']);
    expect(JSON.stringify(await world.sql('select body from settings where build = $1', [build.id]))).not.toContain(
      'DOCS_KEY',
    );
    expect(model.of('researcher').some(({ news }) => news.includes('This quote is not in src/app.txt'))).toBe(true);
    for (const source of [
      '"two three" (src/app.txt, line 2)',
      'notes/rules.txt, line 2',
      'the output of mcp_search_docs {"query":"money"}',
    ])
      expect(model.of('architect')[0].text).toContain(source);
    const told = model.requests.filter(
      ({ role, text }) => role !== 'researcher' && text.includes('Prices are whole cents.'),
    );
    expect([...new Set(told.map(({ role }) => role))]).toEqual(['product', 'architect']);

    expect(model.of('product')[1].news).toContain('"Check Out" needs a kebab-case heading');
    expect(model.of('architect')[1].news).toMatch(
      /#data-model\/entities is missing[\s\S]*GET \/products has no "\(provides/,
    );
    expect(model.of('planner')[1].news).toMatch(
      /quote is not in architecture.md[\s\S]*#backend\/apis is dead[\s\S]*user's very words[\s\S]*No task builds the feature checkout/,
    );

    const [opening, afterReading, afterStray] = model.of('implementer', 'A');
    expect(opening.text).toContain(
      'business-rule: "that is sold out is shown last" (docs/plans/design-doc.md, line 10)',
    );
    expect(opening.text).toContain('architecture.md#security/auth (conditional: you touch tokens)');
    expect(opening.text).not.toContain('POST /orders');
    expect(afterReading.results).toEqual([
      expect.stringMatching(/^\[lines 29-32 of architecture.md\]\n## API\n\n.*\n.*checkout\)$/),
      expect.stringContaining('has no anchor #nowhere. It has: #overview'),
      expect.stringContaining('Planned 2 tasks.'),
    ]);
    expect(afterStray.news).toContain('plan documents, which no task may change');

    const paper = (name) => repo.show(end, `docs/plans/${name}`);
    expect(paper('sprint-tasks.md')).toMatch(/## Task B\n\nGoal: Task B\n\n- Features: `checkout`[\s\S]*- After: A/);
    expect(JSON.parse(paper('refs.json')).anchors).toEqual(
      expect.arrayContaining([
        { file_path: 'docs/plans/architecture.md', anchor: '#overview', topic: 'A shop.', line_start: 1, line_end: 3 },
        expect.objectContaining({ file_path: 'docs/plans/sprint-tasks.md', anchor: '#task-a' }),
      ]),
    );
    const { supersedes, ...logged } = decision();
    expect(logOf(paper('decisions.jsonl'))).toEqual([
      {
        ...logged,
        decision_id: 'D-2-01',
        phase: 2,
        timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
        decided_by: 'architect',
        status: 'open',
      },
      expect.objectContaining({ decision_id: 'D-4-01', decided_by: 'implementer of A' }),
    ]);
    expect(
      model
        .of('judge')
        .map(({ text }) => /Your area is (\w+)/.exec(text)[1])
        .sort(),
    ).toEqual(['engineering', 'operations', 'security']);
  });

  test("shows a supervised plan for approval, and leaves the user's documents as they are", async ({ world }) => {
    const inherited = {
      ...decision(),
      decision_id: 'D-2-07',
      phase: 2,
      timestamp: '2026-01-01T00:00:00Z',
      decided_by: 'us',
      status: 'open',
    };
    const log = `not a decision\n${JSON.stringify(inherited)}`;
    const theirs = BRIEF.replace('People who buy things.', 'Our own customers.');
    const repo = world.repo({ ...PROJECT, 'docs/plans/design-doc.md': theirs, 'docs/plans/decisions.jsonl': log });
    repo.write({ 'docs/plans/visual-design-spec.md': '# Colours\n\nGreen.\n' });
    const plan = (id) => submit({ tasks: [designedTask(id, 'checkout', { features: ['catalogue', 'checkout'] })] });
    const script = { ...LARGE, intake: understood(), product: submit({}), planner: inTurn(plan('A'), plan('Z')) };
    const build = await world.run({ repo, script, profile: 'supervised', pipeline: 'full' });
    const { model, id } = build;

    expect(build.end).toMatchObject({
      phase: 'plan',
      cards: [{ kind: 'approval', question: expect.stringContaining('- A: Task A') }],
    });
    expect(optionsOf(build.end.cards[0])).toEqual(['approve', 'revise', 'reject']);
    expect(world.said).toContain('docs/plans/decisions.jsonl: line 1 is not a decision, and is skipped.');
    expect(model.of('product')[0].text).toMatch(
      /context\/docs\/plans\/visual-design-spec.md[\s\S]*D-2-07 \(open, by us/,
    );

    const again = await build.answer('approval', 'revise', { note: 'Call it Z.' });
    expect(again.cards[0].question).toContain('- Z: Task Z');
    expect(model.of('planner')[1].text).toContain('Asked for after seeing the plan: Call it Z.');
    const end = await build.answer('approval', 'reject');

    expect(end).toMatchObject({ state: 'rejected', outcome: 'The plan was rejected.' });
    expect(model.of('implementer')).toEqual([]);
    const own = ['architecture.md', 'design-doc.md', 'quality-targets.json', 'refs.json', 'sprint-tasks.md'];
    expect(repo.changed(end).sort()).toEqual(
      ['docs/plans/decisions.jsonl', ...own.map((name) => `docs/plans/${id}/${name}`)].sort(),
    );
    expect(repo.show(end, `docs/plans/${id}/design-doc.md`)).toContain('Our own customers.');
    expect(repo.show(end, `docs/plans/${id}/sprint-tasks.md`)).not.toContain('Task A');
    const extended = repo.show(end, 'docs/plans/decisions.jsonl');
    expect(extended.startsWith(`${log}\n`)).toBe(true);
    expect(logOf(extended)[1]).toMatchObject({
      decision_id: 'D-2-08',
      decided_by: 'user',
      chosen_approach: 'Revise the design and the plan to follow your note: Call it Z.',
    });

    await build.yard.export(id, world.path('export'));
    expect(logOf(readFileSync(world.path('export/decisions.jsonl'), 'utf8')).map((row) => row.decision_id)).toEqual([
      'D-2-07',
      'D-2-08',
      'D-2-09',
    ]);
    await expect(world.sql('delete from decisions where build = $1', [id])).rejects.toThrow('append-only');
  });

  test('sends each launch finding back to where it arose, for two rounds, and then asks', async ({ world }) => {
    const withPages = architecture({ 'Frontend/Layout': 'One public page, at /.' });
    const rounds = { reality: 0 };
    const script = {
      ...LARGE,
      architect: inTurn(
        designed({ text: withPages, decisions: [decision()] }),
        designed({
          text: withPages.replace('One file.', 'A database server.'),
          decisions: [decision({ chosen_approach: 'A server.', rejected_alternatives: [], supersedes: 'D-2-01' })],
        }),
        submit({}),
      ),
      product: inTurn(briefed(), briefed(BRIEF.replace('no payments', 'no refunds'))),
      planner: inTurn(
        LARGE.planner,
        submit({ tasks: [designedTask('M', 'catalogue', { dependsOn: ['A'] })] }),
        submit({ tasks: [] }),
      ),
      verifier: inTurn(
        submit({
          met: false,
          evidence: 'I ran it.',
          findings: [finding('Invented.', { evidence: [{ file: 'output', quote: 'Error 500' }] })],
        }),
        met(),
      ),
      reality: (request) => tried({ triggered: ++rounds.reality === 1 ? ['D-2-01/1'] : [] })(request),
      judge: ({ text, call: id }) => {
        if (!text.includes('Your area is security')) return judged();
        const byRound = {
          1: [finding('Orders can be forged.'), finding('A typo.', { severity: 'minor' })],
          2: [finding('Refunds are promised.', { kind: 'product' })],
          3: [finding('Still open to all.', { severity: 'critical' })],
        };
        return judged(...byRound[/judge-security-(\d)/.exec(id)[1]]);
      },
    };
    const build = await world.run({ script });
    const { model, end } = build;

    expect(await build.events('launch')).toEqual(
      ['needs work', 'needs work', 'blocked'].map((verdict) => `Launch review: ${verdict}.`),
    );
    expect(await build.events('routed')).toEqual([
      'L1-reality-1 goes back to the architecture.',
      'L1-security-1 goes back to a task.',
      'L2-security-1 goes back to the brief.',
    ]);
    expect(end).toMatchObject({ state: 'waiting', verified: false });
    expect(end.cards).toMatchObject([
      { kind: 'approval', question: expect.stringMatching(/says: blocked[\s\S]*L3-security-1: Still open to all/) },
    ]);
    expect(states(end)).toMatchObject({ A: 'landed', F1: 'landed', M: 'landed' });
    expect(model.of('judge')).toHaveLength(3 * 5);

    expect(model.of('verifier')[1].news).toContain('Finding 1: There is no source "output"');
    expect(model.of('implementer', 'F1')[0].text).toMatch(
      /Finding L1-security-1 \(source: security; feature: checkout; target: src\/F1.txt\):\nOrders can be forged[\s\S]*"three" \(src\/app.txt, line 3\)/,
    );
    expect(model.of('architect')[1].text).toMatch(
      /D-2-01 \(triggered[\s\S]*"Two processes write at once." has come true/,
    );
    expect(model.of('product').map(({ text }) => text.includes('Refunds are promised.'))).toEqual([false, true]);
    const log = logOf(build.repo.show(end, 'docs/plans/decisions.jsonl'));
    expect(log.map((row) => `${row.decision_id} ${row.status}`)).toEqual([
      'D-2-01 open',
      'D-2-01 triggered',
      'D-2-02 open',
      'D-2-01 resolved',
    ]);
    expect(await build.yard.report(build.id)).toContain('| L1-security-2 | minor | checkout | A typo. | open |');

    await build.answer('approval', 'reject');
    expect(await build.yard.lessons(build.repo.path).list()).toContainEqual(
      expect.objectContaining({
        category: 'pitfall',
        source: { kind: 'revisit', build: build.id, decision: 'D-2-01' },
      }),
    );
    expect(await build.yard.tasks(build.repo.path).list()).toMatchObject([
      { kind: 'follow-up', title: 'Still open to all.' },
    ]);
  });

  test('improves a quality target round by round, and drops a round that makes it worse', async ({ world }) => {
    const targets = {
      size: { command: 'echo measuring; cat src/size.txt', atMost: 10, files: ['src/size.txt'] },
      speed: { command: 'cat src/speed.txt', atLeast: 5, files: ['src/speed.txt'] },
    };
    const script = {
      ...LARGE,
      architect: designed({ targets }),
      'implementer Q1': change({ 'src/size.txt': '90 kB' }),
      'implementer Q2': change({ 'src/size.txt': '10 kB' }),
      'implementer Q3': completed([]),
      'implementer Q4': submit({ status: 'failed', summary: 'It cannot go faster.' }),
    };
    const build = await world.run({ script, files: { ...PROJECT, 'src/size.txt': '50 kB', 'src/speed.txt': '1' } });
    const { end, model } = build;

    expect(states(end)).toMatchObject({ Q1: 'cancelled', Q2: 'landed', Q3: 'cancelled', Q4: 'cancelled' });
    expect(end.tasks.filter(({ id }) => id.startsWith('Q'))).toHaveLength(4);
    expect(model.of('implementer', 'Q2')[0].text).toContain(
      'Q1: The round is dropped: it made things worse: size is 90',
    );
    expect(build.repo.show(end, 'src/size.txt')).toBe('10 kB');
    expect(end.cards[0].question).toMatch(
      /not verified:\n- A quality target is missed. speed is 1, and must be at least 5.\nDeliver/,
    );
  });

  test(
    'once approved, has a conflict ruled on, and excuses only the features of skipped work',
    EXTRA,
    async ({ world }) => {
      const departs = (id, chosen_approach, text = long(id)) =>
        change(
          { [`src/${id}.txt`]: text },
          { departures: [decision({ decision: 'How is money held?', chosen_approach, rejected_alternatives: [] })] },
        );
      const sources = [
        { file: 'D-4-01', quote: 'In cents' },
        { file: 'architecture.md', quote: 'Products and orders.' },
      ];
      const [first, second] = [gate(), gate()];
      const works = (catalogue) =>
        submit({
          summary: 'I ran it.',
          findings: [],
          features: [
            { feature: 'catalogue', works: catalogue },
            { feature: 'checkout', works: false },
          ],
        });
      const tasks = [designedTask('A', 'catalogue'), designedTask('B', 'catalogue'), designedTask('C', 'checkout')];
      const script = {
        ...LARGE,
        planner: submit({ tasks }),
        // B submits before A has landed, so only its landing can see the conflict.
        'implementer A': first.after(departs('A', 'In cents')),
        'reviewer B': (request) => {
          first.open();
          return second.after(pass())(request);
        },
        'implementer B': inTurn(
          departs('B', 'In dollars'),
          departs('B', 'In dollars'),
          departs('B', 'In dollars', 'BROKEN'),
          change({ 'src/B.txt': 'dollars' }),
        ),
        evaluator: submit({ option: 2, reason: 'The till knows no cents.', sources }),
        'implementer C': change({ 'src/C.txt': long() + long() }),
        'auditor C': submit({ verdict: 'new-approach', advice: 'Start again.' }),
        reality: inTurn(works(false), works(true)),
      };
      const repo = world.repo({ ...PROJECT, 'docs/plans/design-doc.md': '# Old\n' });
      const build = await world.run({ repo, script, profile: 'supervised', overwritePlans: true });
      await build.yard.answer(build.id, build.end.cards[0].id, 'approve');
      await build.until((status) => states(status).A === 'landed');
      second.open();
      const end = await build.answer('decision', 'skip');

      expect(repo.show(end, 'docs/plans/design-doc.md')).toContain('People who buy things.');
      expect(build.model.of('implementer', 'B').map(({ news }) => news)).toEqual([
        expect.anything(),
        expect.stringContaining('Another task has decided otherwise'),
        expect.stringContaining('has ruled: In dollars'),
        expect.stringContaining('`make test` failed'),
      ]);
      expect(await build.events('conflict')).toEqual([
        'It disagrees with the implementer of A on D-4-01: How is money held?',
      ]);
      const rows = (await build.yard.decisions(build.id)).filter((row) => row.decided_by !== 'user');
      expect(rows.map((row) => `${row.chosen_approach}: ${row.status}`)).toEqual([
        'In cents: resolved',
        'In dollars: open',
      ]);
      expect(build.model.of('reality')[1].news).toMatch(/accepted.\nThe feature catalogue does not work[^\n]*$/);
      expect(end).toMatchObject({ verified: false, cards: [{ question: expect.stringContaining('needs work') }] });
      expect((await build.yard.tasks(repo.path).list()).at(-1)).toMatchObject({
        kind: 'follow-up',
        title: 'Task C',
        files: ['src/C.txt'],
      });
    },
  );

  test(
    'has an implementer fix documents that fail the checks, and waits at a card for a broken MCP server',
    EXTRA,
    async ({ world }) => {
      const files = { ...PROJECT, 'check.sh': '! grep -rs "  $" docs\n' };
      const fetch = (request) =>
        createMcpHandler(() => docsServer(request.headers.get('authorization'))).fetch(request);
      const web = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
      world.cleanups.push(() => web.close());
      await once(web, 'listening');
      const url = `http://127.0.0.1:${web.address().port}/mcp`;
      const script = {
        ...LARGE,
        researcher: ({ text, turn }) =>
          text.includes('server "web"') && turn === 1 ? call('mcp_search_docs', { query: 'tax' }) : LARGE.researcher,
        product: briefed(BRIEF.replace('things.', 'things.  ')),
        'implementer docs-1': [
          bash("sed -i.old 's/ *$//' docs/plans/design-doc.md; rm docs/plans/*.old"),
          completed(['docs/plans']),
        ],
      };
      const repo = world.repo(files);
      const build = await world.run({
        repo,
        script,
        profile: 'supervised',
        mcpServers: {
          docs: { command: 'no-such-program' },
          web: { url, headers: { Authorization: 'Bearer web-0123456789' } },
        },
      });
      expect(build.end.cards).toMatchObject([
        { kind: 'blocked', question: expect.stringMatching(/MCP server "docs" cannot be reached.*ENOENT/) },
      ]);

      expect(build.model.of('researcher').flatMap(({ results }) => results)).toEqual([
        'On tax: prices are in cents. Key: Bearer [masked]',
      ]);

      const planned = await build.answer('blocked', 'retry');
      expect(planned.cards).toMatchObject([{ kind: 'approval' }]);
      expect(planned.tasks.map(({ id, reviews }) => [id, reviews[0].kind])).toEqual([
        ['docs-1', 'fast'],
        ['docs-2', 'auto'],
      ]);
      expect(build.model.of('implementer', 'docs-1')[0].news).toContain('People who buy things.');
    },
  );
});

test('a large goal with --pipeline quick is only planned, and its agents can read what is attached, and the end of the log', async ({
  world,
}) => {
  writeFileSync(world.path('spec.md'), 'Orders close at noon.');
  const reading = async ({ headers }) => {
    const lines = `insert into events (build, key, kind, text) select $1, n, 'note', 'Line ' || n from generate_series(1, 600) n`;
    await world.sql(lines, [headers['x-nightyard-build']]);
    return [read('nightyard:context/spec.md'), read('nightyard:log')];
  };
  const script = { ...LARGE, planner: inTurn(reading, LARGE.planner) };
  const { end, model, repo } = await world.run({ script, pipeline: 'quick', context: [world.path('spec.md')] });

  expect(rolesOf(model)).toEqual(['intake', 'planner', 'implementer', 'verifier']);
  const [attached, log] = model.of('planner')[1].results;
  expect(attached).toBe('Orders close at noon.');
  expect(log.split('\n')).toHaveLength(500);
  expect(log).toContain('Line 600');
  expect(repo.changed(end)).toEqual(['src/A.txt']);
});
