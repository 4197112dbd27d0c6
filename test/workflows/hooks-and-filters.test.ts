import { describe, expect } from 'vitest';
import { addFilter, PROJECT } from '../support/repo.js';
import { bash, change, gate, inTurn, met, submit, task } from '../support/script.js';
import { EXTRA, states, test, until } from '../support/world.js';

const tasks = [task('A')];
const feedback = ({ model }, id = 'A') =>
  model
    .of('implementer', id)
    .slice(1)
    .map(({ news }) => news);
const trailersOf = ({ repo }, { branch }) => repo.git('log', '-1', '--format=%(trailers:only)', branch).split('\n');
const SIGN_OFF = 'Signed-off-by: Repo Owner <owner@example.invalid>';

describe.concurrent('commit hooks', () => {
  test("may fix files and fail, want trailers, and want the user's branch", async ({ world }) => {
    const repo = world.repo();
    repo.git('switch', '--quiet', '--create', 'feature/x');
    repo.git('config', 'format.signOff', 'true');
    repo.write({
      '.git/hooks/pre-commit': `#!/bin/sh
        ! grep -rq untidy app || { echo fixed > 'app/[...slug]/page.js'; exit 1; }`,
      '.git/hooks/commit-msg': `#!/bin/sh
        for name in Signed-off-by Ticket; do
          git interpret-trailers --parse "$1" | grep -q "^$name:" || { echo "Add $name"; exit 1; }
        done
        git branch --show-current | grep -q ^feature/`,
    });
    const summary = 'Ticket: 7\nReviewed-by: Nobody\nIt is done.';
    const implementer = change({ 'app/[...slug]/page.js': 'untidy\n' }, { summary });
    const build = await world.run({
      repo,
      checks: ['make test'],
      tasks: [task('A', { files: ['app/[...slug]/**'] })],
      script: { implementer },
    });

    expect(feedback(build)).toEqual([]);
    expect(build.end).toMatchObject({ state: 'done', verified: true });
    expect(repo.show(build.end, 'app/[...slug]/page.js')).toBe('fixed');
    expect(trailersOf(build, build.end)).toEqual([
      'Ticket: 7',
      `Nightyard-Build: ${build.id}`,
      'Nightyard-Task: A',
      SIGN_OFF,
    ]);
  });

  test(
    'open a card for a sign-off that the user has not turned on, and for files outside fixed paths',
    EXTRA,
    async ({ world }) => {
      const repo = world.repo();
      repo.write({
        '.git/hooks/pre-commit': '#!/bin/sh\necho stamp > stamp; git add stamp\n',
        '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q ^Signed-off-by: "$1" || { echo Please sign off; exit 1; }\n',
      });
      const build = await world.run({ repo, tasks });
      expect(build.end.cards).toMatchObject([
        { kind: 'blocked', question: expect.stringContaining('git config format.signOff true') },
      ]);

      repo.git('config', 'format.signOff', 'true');
      expect((await build.answer('blocked', 'retry')).cards[0].question).toContain(
        'also change stamp, outside the paths',
      );
      const end = await build.answer('blocked', 'retry');
      expect([end.state, repo.changed(end), feedback(build)]).toEqual(['done', ['src/A.txt', 'stamp'], []]);
      expect(trailersOf(build, end)).toContain(SIGN_OFF);
    },
  );

  test('open a card if they refuse twice in the same words, whatever is committed', EXTRA, async ({ world }) => {
    const repo = world.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho Connect to the VPN first; exit 1\n' });
    const build = await world.run({ repo, tasks });

    expect(build.end.cards).toMatchObject([
      { kind: 'blocked', question: expect.stringMatching(/keep refusing[\s\S]*VPN/) },
    ]);
    expect(build.model.of('implementer')).toHaveLength(2);
  });
});

describe.concurrent('a file that should be encrypted', () => {
  const RULE = 'vault/** filter=veil\n';
  const wasCommitted = (repo, ref) => repo.git('log', '--format=%s', '-SPLAIN', ref) !== '';

  test('is sent back, like a huge one, and never reaches the repository', EXTRA, async ({ world }) => {
    const repo = world.repo({ ...PROJECT, '.gitattributes': RULE });
    addFilter(repo, 'veil');
    const implementer = inTurn(
      change({ 'vault/key': 'PLAIN' }),
      [bash('rm -r vault; head -c 1000000 /dev/zero > big'), ...change({ 'src/A.txt': 'a' })],
      [bash('rm big'), ...change({ 'src/A.txt': 'a' })],
    );
    const env = { NIGHTYARD_MAX_FILE_MEGABYTES: '1' };
    const build = await world.run({ repo, env, tasks: [task('A', { files: ['**'] })], script: { implementer } });

    expect(feedback(build)).toEqual([
      expect.stringContaining('here: vault/key'),
      expect.stringContaining('big (1 MB)'),
    ]);
    expect([repo.changed(build.end), wasCommitted(repo, '--all')]).toEqual([['src/A.txt'], false]);
  });

  test("does not land on another task's new rule", EXTRA, async ({ world }) => {
    const repo = world.repo();
    addFilter(repo, 'veil');
    const late = gate();
    const script = {
      'implementer A': change({ '.gitattributes': RULE }),
      'implementer B': inTurn(
        late.after(change({ 'vault/key': 'PLAIN' })),
        submit({ status: 'blocked', summary: 'It is secret.' }),
      ),
    };
    const both = [task('A', { files: ['.gitattributes'] }), task('B', { files: ['vault/key'] })];
    const build = await world.start({ repo, tasks: both, script });
    await build.until((status) => states(status).A === 'landed');
    late.open();
    await build.wait();

    expect(feedback(build, 'B')).toEqual([expect.stringContaining('here: vault/key')]);
    expect(wasCommitted(repo, '--all')).toBe(false);
  });

  const LATE_RULES = {
    'the branch': (repo) => repo.commit({ '.gitattributes': RULE }),
    'only the checkout': (repo) => repo.write({ '.git/info/attributes': RULE }),
  };

  test.for(Object.keys(LATE_RULES))('is not merged if %s has gained its rule', EXTRA, async (where, { world }) => {
    const late = gate();
    const script = { implementer: change({ 'vault/key': 'PLAIN' }), verifier: late.after(met()) };
    const build = await world.start({ tasks: [task('A', { files: ['vault/key'] })], deliver: 'merge', script });
    await until(() => build.model.of('verifier').length > 0);
    addFilter(build.repo, 'veil');
    LATE_RULES[where](build.repo);
    late.open();
    const end = await build.wait();

    expect(end).toMatchObject({ delivered: 'branch', outcome: expect.stringContaining('vault/key') });
    expect(end.outcome).not.toContain(`merge ${end.branch}`);
    expect(wasCommitted(build.repo, 'main')).toBe(false);
    expect(await build.yard.mergeCommand(build.id)).toEqual({ problem: expect.stringContaining('git filter') });
  });
});
