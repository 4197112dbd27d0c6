import { once } from 'node:events';
import http from 'node:http';
import { join } from 'node:path';
import { expect } from 'vitest';
import { EgressProxies } from '../../core/sandbox/egress-proxy.js';
import { missingFiles, missingVariables } from '../../core/workspace/missing.js';
import { test } from '../support/world.js';

test.for([
  ['check.sh: line 1: API_KEY: unbound variable', true],
  ['check.sh: 1: API_KEY: parameter not set', true],
  ["KeyError: 'API_KEY'", true],
  ['Error: Missing environment variable API_KEY', true],
  ['API_KEY must be set: NotPresent', true],
  ['error: Environment variable not found: API_KEY.', true],
  ["The API_KEY variable isn't defined", true],
  ['note: run with `API_KEY=1` environment variable to display a backtrace', false],
  ['file is missing; run with API_KEY=1 to see more', false],
  ['✓ throws if API_KEY is missing', false],
  ['FAILED test_missing_value - API_KEY has the wrong length', false],
  ['a file is missing\nusing API_KEY', false],
  ['MY_API_KEY is not set', false],
])('%j says that API_KEY is missing: %s', ([output, expected]) => {
  expect(missingVariables(output).has('API_KEY')).toBe(expected);
});

test.for([
  ['cat: .env: No such file or directory', true],
  [`Error: ENOENT: no such file or directory, open '/${'folder/'.repeat(20)}.env'`, true],
  ['sh: 1: .: cannot open ./.env: No such file', true],
  ['node: .env: not found', true],
  ['Ignoring .env and dist', false],
  ['TypeError: process.env is missing', false],
  ['ok 3 - works if .env does not exist', false],
])('%j says that .env is missing: %s', ([output, expected]) => {
  expect(missingFiles(output).has('.env')).toBe(expected);
});

test('a failure is blamed only on what its own output lacks', async ({ world }) => {
  const repo = world.repo({ '.gitignore': '*.local\n' });
  repo.write({ 'a.local': '', 'b.local': '' });
  const checks = ['echo "skipped a.local; run with RUST_BACKTRACE=1"; cat b.local; set -u; echo $SERVICE_URL'];
  const { advice } = await world.yard({ RUST_BACKTRACE: '1', SERVICE_URL: 'x' }).init({ repo: repo.path, checks });
  expect(advice).toEqual(['It likely needs --allow b.local --allow SERVICE_URL.']);
});

test('a refused host is known only to the command that asked, and a workspace keeps its proxy', async ({ world }) => {
  const own = http.createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  await once(own, 'listening');
  const { port } = own.address();
  const proxies = new EgressProxies();
  world.cleanups.push(
    () => own.close(),
    () => proxies.close(),
  );
  const lend = (workspace) => proxies.lend({ hosts: [], ports: [] }, workspace);
  const [asking, beside, elsewhere] = [await lend('a'), await lend('a'), await lend('b')];

  const address = asking.port ? { host: '127.0.0.1', port: asking.port } : { socketPath: join(asking.folder, 'proxy') };
  const [response] = await once(http.get({ ...address, path: `http://localhost:${port}/` }), 'response');
  expect(response.resume().statusCode).toBe(403);
  for (const each of [beside, asking, elsewhere]) each.giveBack();
  const next = await lend('a');

  expect(next.folder).toBe(asking.folder);
  expect([asking, beside, elsewhere, next].map(({ refused }) => [...refused])).toEqual([
    [`localhost:${port}`],
    [],
    [],
    [],
  ]);
});
