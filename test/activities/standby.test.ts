import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { runCommand } from '../../core/system/command.js';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { Standby } from '../../core/system/standby.js';
import { until } from '../support/world.js';

/** Runs one order, and waits until a process stands by for the next. */
async function withSpare() {
  const place = mkdtempSync(join(inject('shared').root, 'standby-'));
  const program = `echo $$ >> started; IFS= read -r -d '' -u 4 && eval "$REPLY"`;
  const standby = new Standby();
  const run = (order, { env = {}, again = false } = {}) =>
    runCommand(
      { program: '/bin/bash', args: ['-c', program], cwd: place, env, stdinScript: order },
      { timeoutMs: 60_000, place, again },
      standby,
    );
  await run('echo first >> ran', { again: true });
  const pid = await until(() => readFileSync(join(place, 'started'), 'utf8').split('\n')[1]);
  return { place, run, spare: identifyProcess(Number(pid)) };
}

test('a process that stands by does nothing until it gets the next order', async () => {
  const { place, run, spare } = await withSpare();

  expect((await run('echo $$')).output).toBe(`${spare.pid}\n`);
  expect(readFileSync(join(place, 'ran'), 'utf8')).toBe('first\n');
});

test('a command with other rights never gets the process that stands by, and ends it', async () => {
  const { run, spare } = await withSpare();

  expect((await run('echo $MODE', { env: { MODE: 'other' } })).output).toBe('other\n');
  await until(() => !isAlive(spare));
});
