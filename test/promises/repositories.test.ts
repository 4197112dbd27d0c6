import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { join, resolve } from 'node:path';
import { describe, expect, inject } from 'vitest';

import { PROJECT, Repo } from '../support/repo.js';
import { bash, change, completed, edit, gate, inTurn, met, read, task, write } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const tasks = [task('A')];
const anywhere = [task('A', { files: ['**'] })];
const PROBES = { python3: ['-c', 'import ensurepip'], go: ['version'], cargo: ['--version'], bun: ['--version'] };
/** A machine need not have every toolchain. */
const has = (program) => spawnSync(program, PROBES[program], { env: inject('shared').env }).status === 0;
const withOurTools = (world) => ({ PATH: `${world.env.PATH}:${resolve('node_modules/.bin')}` });
const feedbackOf = ({ model }) => model.of('implementer')[1].news;

/** Each project's test wants `add` to add. The implementer first gets it wrong, which the real toolchain must catch. */
const TOOLCHAINS = {
  python3: {
    file: ['calc.py', (sign) => `def add(a, b):\n    return b ${sign} a\n`],
    files: {
      'requirements.txt': 'six==1.16.0\n',
      'test_calc.py': 'import six\nfrom calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n',
    },
    failure: 'FAILED test_calc.py::test_add',
  },
  go: {
    file: ['calc.go', (sign) => `package calc\n\nfunc Add(a, b int) int { return b ${sign} a }\n`],
    files: {
      'go.mod': 'module example.invalid/calc\n\ngo 1.20\n',
      'calc_test.go':
        'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n',
    },
    failure: '--- FAIL: TestAdd',
    // A build's cache starts empty, so the standard library is compiled too, and that is quicker unoptimised.
    env: { GOFLAGS: "'-gcflags=all=-N -l -dwarf=false'" },
  },
  cargo: {
    file: [
      'src/lib.rs',
      (sign) =>
        `pub fn add(a: i32, b: i32) -> i32 { b ${sign} a }\n#[test]\nfn adds() { assert_eq!(itoa::Buffer::new().format(add(1, 2)), "3"); }\n`,
    ],
    files: {
      'Cargo.toml':
        '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\nitoa = "=1.0.11"\n',
    },
    failure: 'test adds ... FAILED',
  },
  bun: {
    file: ['calc.js', (sign) => `export const add = (a, b) => b ${sign} a;\n`],
    files: {
      'package.json': '{"packageManager":"bun@1.2.0","scripts":{"test":"bun test"},"dependencies":{"ms":"2.1.3"}}',
      'calc.test.js':
        "import { expect, test } from 'bun:test';\nimport 'ms';\nimport { add } from './calc.js';\n\ntest('adds', () => expect(add(1, 2)).toBe(3));\n",
    },
    failure: '`bun run test` failed',
  },
};

describe.concurrent('a build in the sandbox passes on', () => {
  for (const [program, { file, files, failure, env }] of Object.entries(TOOLCHAINS)) {
    test.runIf(has(program))(`a project for ${program}`, program === 'python3' ? {} : EXTRA, async ({ world }) => {
      const [path, source] = file;
      const implementer = inTurn(change({ [path]: source('-') }), change({ [path]: `${source('+')}\n` }));
      const build = await world.run({
        files: { ...files, [path]: source('+') },
        tasks: anywhere,
        env,
        script: { implementer },
      });

      expect(build.end).toMatchObject({ state: 'done', verified: true, cards: [] });
      expect(feedbackOf(build)).toContain(failure);
      expect(build.repo.changed(build.end)).toEqual([path]);
    });
  }

  test('a pnpm workspace, whose tests see the edited library while the checkout stays as it was', async ({ world }) => {
    const repo = world.repo({
      'package.json': '{"private":true,"scripts":{"test":"node packages/app/test.js"}}',
      'pnpm-workspace.yaml': 'packages: [packages/*]\n',
      '.gitignore': 'node_modules\n',
      'packages/lib/package.json': '{"name":"lib","version":"1.0.0"}',
      'packages/lib/index.js': 'module.exports = 1;\n',
      'packages/app/package.json': '{"name":"app","dependencies":{"lib":"workspace:*"}}',
      'packages/app/test.js': 'require("assert").ok(require("lib") > 0, "lib is not positive");\n',
    });
    const env = withOurTools(world);
    execFileSync('pnpm', ['install', '--silent'], { cwd: repo.path, env: { ...world.env, ...env } });
    repo.commit({});
    const implementer = inTurn(change({ 'packages/lib/index.js': 'module.exports = -1;\n' }), [
      bash('pnpm --filter lib add is-number@7.0.0'),
      ...change(
        { 'packages/lib/index.js': 'module.exports = Number(require("is-number")(1));\n' },
        { files: ['packages/lib/index.js', 'packages/lib/package.json'] },
      ),
    ]);
    const build = await world.run({
      repo,
      env,
      tasks: [task('A', { files: ['packages/lib'] })],
      script: { implementer },
    });

    expect(feedbackOf(build)).toContain('lib is not positive');
    expect(build.end).toMatchObject({ state: 'done', verified: true });
    expect(repo.changed(build.end)).toEqual(['packages/lib/index.js', 'packages/lib/package.json', 'pnpm-lock.yaml']);
    expect([repo.read('packages/app/node_modules/lib/index.js'), repo.git('status', '--porcelain')]).toEqual([
      'module.exports = 1;\n',
      '',
    ]);
  });

  test('a project with husky, lint-staged, signed commits, a private registry and a local Postgres', async ({
    world,
  }) => {
    const user = world.repo(
      {
        'package/package.json': '{"name":"@acme/tidy","version":"1.0.0","bin":{"tidy":"tidy"}}',
        'package/tidy': '#!/bin/sh\nfor f; do echo tidied >> "$f"; done\n',
      },
      'person',
    );
    const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: user.path });
    const downloads = [];
    const registry = http.createServer(({ url, headers }, response) => {
      if (headers.authorization !== 'Bearer the-registry-token') return response.writeHead(401).end('{}');
      const version = {
        name: '@acme/tidy',
        version: '1.0.0',
        bin: { tidy: 'tidy' },
        dist: {
          tarball: `http://${headers.host}/tidy.tgz`,
          shasum: createHash('sha1').update(tarball).digest('hex'),
        },
      };
      if (url.endsWith('.tgz')) downloads.push(url);
      response.setHeader('content-type', url.endsWith('.tgz') ? 'application/octet-stream' : 'application/json');
      response.end(
        url.endsWith('.tgz')
          ? tarball
          : JSON.stringify({ name: version.name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }),
      );
    });
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    world.cleanups.push(() => registry.close());
    const host = `127.0.0.1:${registry.address().port}`;
    user.write({ '.npmrc': `@acme:registry=http://${host}/\n//${host}/:_authToken=the-registry-token\n` });

    // The app's database is one in the shared Postgres, behind a port of its own: the stack's port can never be allowed.
    const database = await world.forwardedDatabase();
    const devDependencies = { husky: '9.1.7', 'lint-staged': '15.2.10', pg: '8.13.1', '@acme/tidy': '1.0.0' };
    const repo = world.repo({
      'package.json': JSON.stringify({
        scripts: { prepare: 'husky', test: 'node test.js' },
        devDependencies,
        'lint-staged': { '*.txt': 'tidy' },
      }),
      '.husky/pre-commit': 'lint-staged\n',
      'test.js':
        'const db = new (require("pg").Client)(process.env.DATABASE_URL);\ndb.connect().then(() => db.query("select 1")).then(() => db.end());\n',
    });
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', world.path('key')]);
    writeFileSync(world.path('signers'), `owner@example.invalid ${readFileSync(world.path('key.pub'))}`);
    for (const [key, value] of Object.entries({
      'commit.gpgsign': 'true',
      'gpg.format': 'ssh',
      'user.signingkey': world.path('key'),
      'gpg.ssh.allowedSignersFile': world.path('signers'),
    }))
      repo.git('config', key, value);

    const allow = ['~/.npmrc', 'DATABASE_URL', `localhost:${new URL(database).port}`];
    const build = await world.run({
      repo,
      tasks,
      allow,
      env: { HOME: user.path, DATABASE_URL: database },
      script: { implementer: [bash('git config core.hooksPath /dev/null'), ...change({ 'src/A.txt': 'a\n' })] },
    });

    expect(build.end).toMatchObject({ state: 'done', verified: true, cards: [] });
    expect(repo.show(build.end, 'src/A.txt')).toBe('a\ntidied');
    expect(repo.git('log', '-1', '--format=%G?', build.end.branch)).toBe('G');
    expect(downloads).toHaveLength(1);
  });

  test('paths with spaces, quotes and other alphabets, keeping the bytes and modes that it did not mean to change', async ({
    world,
  }) => {
    const latin1 = Buffer.from('caf\xe9\nold\n', 'latin1');
    const files = {
      ...PROJECT,
      'src/naïve file.txt': '\ufeffone\r\ntwo\r\nthree\r\n',
      'src/日本語.sh': '#!/bin/sh\nold\n',
      'src/latin.txt': latin1,
    };
    const changed = ['src/latin.txt', 'src/naïve file.txt', 'src/日本語.sh'];
    const implementer = [
      edit(changed[0], 'old', 'new'),
      edit(changed[1], 'two\n', '2\n'),
      write(changed[2], '#!/bin/sh\nnew\n'),
      completed(changed),
    ];
    const repo = world.repo(files, "my répo's folder");
    const { id, end, yard } = await world.run({
      repo,
      tasks: anywhere,
      deliver: 'merge',
      checks: ['make test'],
      script: { implementer },
    });

    execFileSync('git', ['apply', '--check', '--reverse'], {
      cwd: repo.path,
      env: world.env,
      input: await yard.patch(id),
      stdio: 'pipe',
    });

    expect(repo.git('diff', '--summary', end.base, 'main')).toBe('');
    expect(repo.changed(end)).toEqual(changed);
    expect([readFileSync(join(repo.path, changed[0]), 'latin1'), repo.read(changed[1])]).toEqual([
      'caf\xe9\nnew\n',
      '\ufeffone\r\n2\r\nthree\r\n',
    ]);
  });

  test('a shallow clone, from a sub-folder of a linked worktree', async ({ world }) => {
    const origin = world.repo({ 'other/keep.txt': 'x', 'AGENTS.md': 'Rules of the root.' });
    origin.commit(Object.fromEntries(Object.entries(PROJECT).map(([name, content]) => [`apps/web/${name}`, content])));
    origin.git('clone', '--quiet', '--depth=1', `file://${origin.path}`, world.path('shallow'));
    const shallow = new Repo(world.path('shallow'), world.env);
    shallow.git('worktree', 'add', '--quiet', '-b', 'feature', world.path('linked'));
    const build = await world.run({
      repo: world.path('linked/apps/web/src'),
      tasks: [task('A'), task('B')],
      deliver: 'merge',
    });

    expect(build.end).toMatchObject({ state: 'done', verified: true, delivered: 'merge' });
    expect(build.model.requests[0].text).toContain('Rules of the root.');
    expect(shallow.changed(build.end)).toEqual(['apps/web/src/A.txt', 'apps/web/src/B.txt']);
    expect([existsSync(world.path('linked/apps/web/src/A.txt')), shallow.git('rev-parse', 'main')]).toEqual([
      true,
      build.end.base,
    ]);
  });

  test('a file whose line ends git would renormalise', EXTRA, async ({ world }) => {
    const repo = world.repo({ ...PROJECT, 'old.txt': 'a\r\n' });
    repo.write({ '.gitattributes': '* text eol=lf\n' });
    repo.git('add', '.gitattributes');
    repo.git('commit', '--quiet', '--message', 'Attributes');
    const { end } = await world.run({ repo, tasks: [task('A'), task('B')] });

    expect([end.state, repo.changed(end)]).toEqual(['done', ['src/A.txt', 'src/B.txt']]);
  });

  test('a repository with no commit, whose own files are left alone', async ({ world }) => {
    const repo = world.repo(null);
    repo.write({ 'notes.txt': 'mine' });
    const { end } = await world.run({ repo, tasks: anywhere, script: { implementer: change(PROJECT) } });

    expect(end).toMatchObject({ state: 'done', verified: true, delivered: 'merge' });
    expect(repo.git('status', '--porcelain')).toBe('?? notes.txt');
  });

  test('a submodule, filled at its pinned commit; one that is not checked out is refused', EXTRA, async ({ world }) => {
    const library = world.repo({ 'value.txt': 'pinned' });
    const repo = world.repo({ ...PROJECT, 'check.sh': 'grep -q pinned vendor/lib/value.txt\n' });
    repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'vendor/lib');
    repo.commit({});
    library.commit({ 'value.txt': 'later' });
    const move = 'git -C vendor/lib -c user.name=x -c user.email=x@example.invalid commit -q --allow-empty -m moved';
    const implementer = inTurn(
      [bash(move), completed(['vendor/lib'])],
      [bash('git -C vendor/lib reset -q --hard HEAD~'), ...change({ 'src/A.txt': 'a' })],
    );
    const build = await world.run({ repo, tasks: anywhere, script: { implementer } });

    expect(feedbackOf(build)).toContain('cannot be changed here: vendor/lib');
    expect([build.end.verified, repo.changed(build.end)]).toEqual([true, ['src/A.txt']]);
    repo.git('submodule', '--quiet', 'deinit', '--all');
    await expect(world.start({ repo, tasks })).rejects.toThrow('git submodule update --init');
  });

  test('files in Git LFS, only by choice and only as untouched pointers', EXTRA, async ({ world }) => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;
    const repo = world.repo({ ...PROJECT, '.gitattributes': '*.bin filter=lfs -text\n', 'model.bin': pointer });
    for (const [key, value] of Object.entries({ required: 'true', process: 'no-such-lfs filter-process' }))
      repo.git('config', `filter.lfs.${key}`, value);
    await expect(world.start({ repo, tasks })).rejects.toThrow('--lfs pointers');

    const implementer = inTurn(change({ 'model.bin': 'raw' }), [
      bash('git checkout HEAD -- model.bin'),
      read('model.bin'),
      ...change({ 'src/A.txt': 'a' }),
    ]);
    const build = await world.run({ repo, tasks: anywhere, lfs: 'pointers', script: { implementer } });
    expect(feedbackOf(build)).toContain('cannot be changed here: model.bin');
    expect(repo.changed(build.end)).toEqual(['src/A.txt']);
  });
});

describe.concurrent('git in the way', () => {
  test(
    'a signer that fails or blocks is found before anything is spent; one that fails later is a card',
    EXTRA,
    async ({ world }) => {
      const repo = world.repo();
      const signs =
        '#!/bin/sh\ncat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; printf -- "-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n"\n';
      const signer = (script) => writeFileSync(world.path('signer'), script, { mode: 0o755 });
      repo.git('config', 'commit.gpgsign', 'true');
      repo.git('config', 'gpg.program', world.path('signer'));
      for (const script of ['#!/bin/sh\nexit 1\n', '#!/bin/sh\nexec sleep 60\n']) {
        signer(script);
        await expect(world.start({ repo, tasks })).rejects.toMatchObject({
          name: 'InputError',
          message: expect.stringContaining('signing failed'),
        });
      }

      signer(signs);
      const held = gate();
      const build = await world.start({
        repo,
        tasks,
        script: { implementer: held.after(change({ 'src/A.txt': 'a' })) },
      });
      signer('#!/bin/sh\nexit 1\n');
      held.open();
      expect(await build.wait()).toMatchObject({
        cards: [{ kind: 'blocked', question: expect.stringContaining('signing failed') }],
        tasks: [{ commit: null }],
      });
      signer(signs);
      expect(repo.git('cat-file', 'commit', (await build.answer('blocked', 'retry')).tip)).toContain('gpgsig');
    },
  );

  test('a hook that cannot run is a card, not feedback', async ({ world }) => {
    const repo = world.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexec no-such-linter\n' });
    const build = await world.run({ repo, tasks });
    expect(build.end.cards).toMatchObject([
      { kind: 'blocked', question: expect.stringMatching(/hooks cannot run[\s\S]*no-such-linter/) },
    ]);

    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
    expect(await build.answer('blocked', 'retry')).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
  });

  test('a held lock on the branch loses nothing', async ({ world }) => {
    const repo = world.repo();
    const lock = '.git/refs/heads/nightyard/locked.lock';
    repo.write({ [lock]: '' });
    const held = gate();
    const build = await world.start({ repo, id: 'locked', tasks, script: { verifier: held.after(met()) } });
    await until(() => build.model.of('verifier').length > 0);
    expect(await build.yard.diff('locked')).toContain('src/A.txt');
    rmSync(join(repo.path, lock));
    held.open();

    expect(repo.landed(await build.wait())).toEqual(['A']);
  });
});

describe.concurrent('checks', () => {
  const runsOf = async (world, id) =>
    (await world.sql('select command, outcome from check_runs where build = $1 order by serial', [id])).map(
      ({ command, outcome }) => `${command}: ${outcome}`,
    );

  test(
    'that were slow on the base give commands more time, and run at the gates only if no narrower one is named',
    EXTRA,
    async ({ world }) => {
      const plan = [task('A', { check: 'test -f src/A.txt' }), task('B', { dependsOn: ['A'] })];
      const env = { NIGHTYARD_SLOW_CHECK: '100ms', NIGHTYARD_COMMAND_TIMEOUT: '100ms' };
      const script = { 'implementer A': inTurn(bash('sleep 0.2; echo in time'), change({ 'src/A.txt': 'a' })) };
      const { id, end, model } = await world.run({ tasks: plan, checks: ['sleep 2'], env, script });

      expect(model.of('implementer', 'A')[1].results).toEqual(['in time']);

      expect(await runsOf(world, id)).toEqual([
        'sleep 2: passed',
        'test -f src/A.txt: passed',
        'sleep 2: passed',
        'sleep 2: passed',
        'sleep 2: passed',
      ]);
      expect(end.verified).toBe(true);
    },
  );

  test('that fail once on the tip run again, and are reported as flaky', async ({ world }) => {
    const thirdFails = `echo >> ${world.path('count')}; [ "$(wc -l < ${world.path('count')})" -ne 3 ]`;
    const { id, end, yard } = await world.run({ tasks, checks: [thirdFails], sandbox: 'none' });

    expect(end).toMatchObject({ verified: true, tasks: [{ id: 'A' }] });
    expect(await yard.report(id)).toContain('is flaky');
  });

  test('that share a port of the host take turns', EXTRA, async ({ world }) => {
    const alone = `mkdir ${world.path('busy')} && sleep 0.5 && rmdir ${world.path('busy')}`;
    const together = gate();
    const script = { implementer: together.after(({ task: id }) => change({ [`src/${id}.txt`]: id })) };
    const build = await world.start({
      tasks: [task('A'), task('B')],
      script,
      checks: [alone],
      sandbox: 'none',
      allow: ['localhost:54329'],
    });
    await until(() => build.model.requests.length === 2);
    together.open();

    expect((await build.wait()).state).toBe('done');
    expect((await runsOf(world, build.id)).filter((run) => run.endsWith('failed'))).toEqual([]);
  });
});
