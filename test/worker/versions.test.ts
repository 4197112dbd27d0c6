import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { isLaterVersion } from '../../worker/installation.js';
import { test, until } from '../support/world.js';

test.for([
  ['0.3.0+aa', '0.2.0+ff', true],
  ['0.10.0+aa', '0.9.1+ff', true],
  ['1.0.0+aa', '1.0.0-beta.2+ff', true],
  ['1.0.0-beta.2+ff', '1.0.0+aa', false],
  ['0.2.0+ff', '0.2.0+aa', false],
  ['0.2.0+ff', '0.3.0+aa', false],
  ['9f2c4e1ab07d3355', '0.2.0+aa', false],
])('the code %s is later than %s: %s', ([version, than, isLater]) => {
  expect(isLaterVersion(version, than)).toBe(isLater);
});

test('a command leaves a stack of a later version alone, and restarts the worker of a rebuilt checkout', async ({
  world,
}) => {
  const folder = join(world.ownHome(), 'stack');
  const up = async () => (await world.yard().up()).pids;
  const pretend = (version, more) => {
    const record = JSON.parse(readFileSync(join(folder, 'stack.json'), 'utf8'));
    const versions = { supervisor: version, worker: version };
    writeFileSync(join(folder, 'stack.json'), JSON.stringify({ ...record, versions, ...more }));
  };
  // A supervisor that is stopped cannot write its own version over the pretended one.
  const before = await up();
  const supervisor = identifyProcess(before.supervisor);
  process.kill(supervisor.pid, 'SIGSTOP');
  world.cleanups.push(() => isAlive(supervisor) && process.kill(supervisor.pid, 'SIGCONT'));
  expect(readFileSync(join(folder, 'changes-itself'), 'utf8')).toContain('0.1.0');

  pretend('99.0.0+aa');
  expect(await up()).toEqual(before);

  pretend('99.0.0+aa', { ready: false, problem: 'Temporal does not start.' });
  await expect(up()).rejects.toThrow('Temporal does not start.');
  expect(isAlive(supervisor)).toBe(true);

  process.kill(supervisor.pid, 'SIGKILL');
  await until(() => !isAlive(supervisor));
  await expect(up()).rejects.toThrow('Nightyard 99.0.0+aa, which is later');
  expect((await world.cli(['up', '--foreground'])).stderr).toContain('Nightyard 99.0.0+aa, which is later');

  pretend(`${JSON.parse(readFileSync('package.json', 'utf8')).version}+aa`);
  const after = await up();
  expect(after).toMatchObject({ postgres: before.postgres, temporal: before.temporal });
  expect(after.worker).not.toBe(before.worker);
});
