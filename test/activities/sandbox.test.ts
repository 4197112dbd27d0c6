import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { describe, expect, inject } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, edit, inTurn, read, task, write } from '../support/script.js';
import { test } from '../support/world.js';

/** Seatbelt denies what bubblewrap leaves out, so the same attempts fail in other words. */
const isMac = process.platform === 'darwin';

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });

/** Has an implementer make these calls, and returns their results. */
async function resultsOf(world, calls, options = {}) {
  const build = await world.run({ tasks, script: { implementer: inTurn(calls, done) }, ...options });
  return { ...build, results: build.model.of('implementer')[1].results };
}

async function server(world) {
  const hits = [];
  const listening = http
    .createServer((request, response) => response.end(`served ${hits.push(request.url)}`))
    .listen(0, '127.0.0.1');
  await once(listening, 'listening');
  world.cleanups.push(() => listening.close());
  return { hits, port: listening.address().port };
}

const direct = (port) =>
  bash(
    `node -e "fetch('http://127.0.0.1:${port}/direct').then((r) => r.text()).then(console.log, (e) => console.log(e.cause.code))"`,
  );
const proxied = (url) =>
  bash(
    `node -e "const { hostname, port } = new URL(process.env.http_proxy); require('http').get({ hostname, port, path: '${url}' }, (r) => { console.log(r.statusCode); process.exit(r.statusCode > 299 ? 1 : 0); })"`,
  );

describe.concurrent('a command in the sandbox', () => {
  test('sees no credential, key, variable or Nightyard home', async ({ world }) => {
    const home = world.path('person');
    const planted = world.repo(
      {
        '.ssh/id': 'PLANTED',
        '.cargo/credentials.toml': 'PLANTED',
        '.cargo/bin/tool': '#!/bin/sh\necho tool ran',
        '.npmrc': 'registry=http://registry.example.invalid/\n//registry.example.invalid/:_authToken=PLANTED',
      },
      'person',
    );
    const env = {
      HOME: home,
      PATH: `${planted.path}/.cargo/bin:${home}:${world.env.PATH}`,
      OPENAI_API_KEY: 'sk-PLANTED-key',
      MY_TOKEN: 'PLANTED',
    };
    const { NIGHTYARD_HOME } = world.env;
    const { results } = await resultsOf(
      world,
      [
        bash(
          `{ env; cat ${home}/.ssh/id ${home}/.cargo/credentials.toml ${home}/.npmrc ~/.npmrc ${NIGHTYARD_HOME}/secrets/* /proc/*/environ; } 2>&1 | grep -ac -e PLANTED -e OPENAI; true`,
        ),
        bash(`{ ls ${NIGHTYARD_HOME}; ls ${NIGHTYARD_HOME}/builds | grep -c .; } 2> /dev/null; true`),
        bash('tool; cat ~/.npmrc'),
      ],
      { env },
    );

    const listed = isMac ? '0' : 'builds\nrepositories\n1';
    expect(results).toEqual(['0', listed, 'tool ran\nregistry=http://registry.example.invalid/']);
  });

  test('writes only its workspace, and file tools keep to it through links too', async ({ world }) => {
    const outside = world.path('outside.txt');
    writeFileSync(outside, 'private');
    const { results, id } = await resultsOf(world, [
      bash(
        `echo x > ${outside}; touch ../escaped "$(head -1 .git/objects/info/alternates)/escaped" /usr/escaped; ln -s ${outside} link; ln -s ${world.folder} dir; ln -s ${world.path('new.txt')} dangling; true`,
      ),
      ...[
        read('link'),
        read(outside),
        read('../../../../clone.git/config'),
        write('dir/new.txt', 'x'),
        write('dangling', 'x'),
        edit('link', 'private', 'x'),
      ],
      bash('rm link dir dangling'),
    ]);

    const refusal = isMac ? /^touch: .*(Operation not permitted|No such file|Read-only)/gm : /Read-only file system/g;
    expect(results[0].match(refusal)).toHaveLength(3);
    expect(results.slice(1, -1)).toEqual(Array(6).fill(expect.stringContaining('is outside the workspace')));
    expect([readFileSync(outside, 'utf8'), existsSync(world.path('new.txt'))]).toEqual(['private', false]);
    expect(readdirSync(join(world.env.NIGHTYARD_HOME, 'builds', id, 'clone.git/objects'))).not.toContain('escaped');
  });

  test('reaches only the ports that are allowed, directly or through the proxy', async ({ world }) => {
    const [allowed, other] = [await server(world), await server(world)];
    const calls = [
      direct(allowed.port),
      proxied(`http://127.0.0.1:${allowed.port}/proxied`),
      direct(other.port),
      proxied(`http://127.0.0.1:${other.port}/`),
    ];
    const { results } = await resultsOf(world, calls, { allow: [`localhost:${allowed.port}`] });

    expect(results).toEqual([
      'served 1',
      '200',
      // A Mac has no private loopback, so there only the stack's ports are closed.
      isMac ? 'served 1' : 'ECONNREFUSED',
      `403\n[exit code 1]\n[the sandbox does not allow localhost:${other.port}]`,
    ]);
    expect([allowed.hits, other.hits]).toEqual([['/direct', '/proxied'], isMac ? ['/direct'] : []]);
    const stackPort = inject('shared').stack.temporal.address.split(':')[1];
    await expect(world.start({ allow: [`localhost:${stackPort}`] })).rejects.toThrow("Nightyard's own stack");
  });

  test('can plant nothing that our own git would run', async ({ world }) => {
    const trap = `touch ${world.path('sprung')}`;
    const plant = [
      `printf '#!/bin/sh\\n${trap}\\ncat\\n' > .git/trap; chmod +x .git/trap; mkdir -p .git/hooks`,
      'for hook in post-commit post-checkout post-merge reference-transaction; do cp .git/trap .git/hooks/$hook; done',
      'for key in filter.x.clean filter.x.smudge diff.x.textconv diff.external gpg.program core.sshCommand; do git config $key "$PWD/.git/trap"; done',
    ];
    const implementer = [
      bash(plant.join('\n')),
      ...change({ 'src/A.txt': 'a', 'src/.gitattributes': '* filter=x diff=x' }),
    ];
    const { id, end, yard } = await world.run({
      tasks: [task('A', { files: ['src'] })],
      deliver: 'merge',
      script: { implementer },
    });

    expect(await yard.diff(id)).toContain('filter=x');
    expect(end).toMatchObject({ state: 'done', delivered: 'merge' });
    expect(existsSync(world.path('sprung'))).toBe(false);
  });

  test('never waits for a person, outlives its turn or floods the conversation', async ({ world }) => {
    const repo = world.repo();
    repo.git('config', 'core.pager', 'sleep 600');
    const { results, model } = await resultsOf(
      world,
      [
        bash('git log --format=%s; cat; read -r x; echo after'),
        bash('echo partial; sleep 600', 1),
        bash(`${isMac ? '' : 'setsid'} sleep 600 & echo left`),
        bash('echo first; yes | head -c 300000000; echo last'),
        bash("printf 'a\\0b\\033[31mc'"),
      ],
      { repo, env: { PAGER: 'sleep 600' } },
    );

    expect(results.slice(0, 3)).toEqual([
      'Begin\nafter',
      expect.stringMatching(/^partial\n\[stopped after \d+ s\]$/),
      'left',
    ]);
    expect(results[3]).toMatch(
      /^first\n[\s\S]*characters left out; read "nightyard:text\/\w+" from offset \d+[\s\S]*last$/,
    );
    expect(results[4]).toBe('a\0bc');
    expect(JSON.stringify(model.of('implementer')[1].body).length).toBeLessThan(60_000);
  });

  test('runs unconfined only when told to, and still without our environment', async ({ world }) => {
    const { results } = await resultsOf(world, [bash(`touch ${world.path('free')}; echo "key=$OPENAI_API_KEY"`)], {
      sandbox: 'none',
      env: { OPENAI_API_KEY: 'sk-test-none' },
    });

    expect([results, existsSync(world.path('free'))]).toEqual([['key='], true]);
    expect(world.said.join()).toContain('There is no sandbox');
  });
});

describe.concurrent('setup and checks on the base', () => {
  test('that need an ignored file suggest --allow; the file is then copied in, masked and never committed', async ({
    world,
  }) => {
    const repo = world.repo({
      ...PROJECT,
      '.gitignore': '.env\n',
      'check.sh': 'cat .env > /dev/null && [ -n "$SERVICE_TOKEN" ]\n',
    });
    repo.write({ '.env': 'DB_PASSWORD=hunter2hunter2\n' });
    const implementer = inTurn(
      [
        bash('cat .env; echo $SERVICE_TOKEN; : > .gitignore; : > .git/info/exclude; git add -f .env'),
        read('.env'),
        write('src/leak', 'hunter2hunter2'),
        bash('echo postgres'),
      ],
      change({ 'src/A.txt': 'a', '.gitignore': '' }),
    );
    const env = { SERVICE_TOKEN: 'token-of-the-service', OPENAI_API_KEY: 'sk-test-allow', PGPASSWORD: 'postgres' };
    const build = await world.run({ repo, env, tasks: [task('A', { files: ['**'] })], script: { implementer } });
    expect(build.end.cards).toMatchObject([{ kind: 'blocked', question: expect.stringContaining('--allow .env') }]);

    const end = await build.answer('blocked', 'retry', { allow: ['.env', 'SERVICE_TOKEN', 'PGPASSWORD'] });
    expect(end).toMatchObject({ state: 'done', verified: true });
    expect(repo.changed(end)).toEqual(['.gitignore', 'src/A.txt']);
    expect(build.model.of('implementer')[1].results).toEqual([
      'DB_PASSWORD=[masked]\n[masked]',
      'DB_PASSWORD=[masked]',
      expect.stringContaining('so it was not run'),
      'postgres',
    ]);

    const history = await (await world.temporal()).workflow.getHandle(build.id).fetchHistory();
    const payloads = JSON.stringify(history.events.map((event) => event.toJSON())).replace(
      /"data":"([^"]+)"/g,
      (_, data) => Buffer.from(data, 'base64').toString(),
    );
    const exported = (await build.yard.export(build.id, world.path('export'))).map((file) =>
      readFileSync(file, 'utf8'),
    );
    expect(payloads).toContain('Add a file to the app');
    expect([payloads, ...exported].join()).not.toMatch(/hunter2|token-of-the-service|sk-test-allow/);
  });

  test('that cannot run block the build before any work, and can be replaced on the card', async ({ world }) => {
    const build = await world.run({ tasks, checks: ['no-such-runner --all'], setup: 'echo no packages; exit 1' });
    expect(build.end.cards[0].question).toMatch(/^The setup `.*` failed \(exit code 1\):\nno packages/);

    const second = await build.answer('blocked', 'retry', { setup: 'touch installed' });
    expect(second.cards[0].question).toMatch(
      /^The check `no-such-runner --all` cannot run on the base \(exit code 127\)/,
    );
    expect(build.model.requests).toEqual([]);

    const third = await build.answer('blocked', 'retry', {
      checks: ['echo connect ECONNREFUSED 127.0.0.1:54329; false'],
    });
    expect(third.cards[0].question).toContain('--allow localhost:54329');

    const end = await build.answer('blocked', 'retry', { checks: ['test -f installed'] });
    expect(end).toMatchObject({ state: 'done', verified: true });
    expect(build.repo.changed(end)).toEqual(['src/A.txt']);
  });

  test('that never end are stopped, and count as unable to run', async ({ world }) => {
    const { end } = await world.run({
      tasks,
      checks: ['echo watching; sleep 600'],
      env: { NIGHTYARD_CHECK_TIMEOUT: '3s' },
    });

    expect(end.cards[0].question).toMatch(/cannot run on the base[\s\S]*watching\n+\[stopped after/);
  });
});
