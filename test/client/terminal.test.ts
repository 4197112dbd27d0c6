import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';
import { quote } from '../../core/system/command.js';
import { CLI, test, until } from '../support/world.js';

const UP = '\u001b[A';
const DOWN = '\u001b[B';

/** Runs the command on a pseudo-terminal, which `script` provides. */
function onTerminal(world, args, env) {
  const command = `stty cols 120 rows 40; exec ${[process.execPath, CLI, ...args].map(quote).join(' ')}`;
  const words =
    process.platform === 'linux' ? ['-qefc', command, '/dev/null'] : ['-q', '/dev/null', 'sh', '-c', command];
  const child = spawn('script', words, { env: { ...env, TERM: 'xterm' } });
  world.cleanups.push(() => child.kill());
  const terminal = { screen: '', exited: once(child, 'close') };
  let read = 0;
  child.stdout.on('data', (chunk) => {
    terminal.screen += stripVTControlCharacters(chunk.toString());
  });
  terminal.answer = async (prompt, keys) => {
    await until(() => terminal.screen.includes(prompt, read));
    read = terminal.screen.length;
    child.stdin.write(keys);
  };
  return terminal;
}

test('on a terminal, run asks once for a provider, shows the board, and asks cards in place', async ({ world }) => {
  const home = world.ownHome();
  const { url } = await world.model();
  const { OPENAI_BASE_URL, ...env } = world.env;
  const terminal = onTerminal(world, ['run', 'Add a file', '--repo', world.repo().path], env);

  await terminal.answer('Another OpenAI-compatible', `${UP}\r`);
  await terminal.answer('base URL', `${url}\r`);
  await terminal.answer('Model', 'local\r');
  await terminal.answer('price', '0\r');
  await terminal.answer('Show the diff', `${UP}${UP}\r`);
  await until(() => /\+T1 try 1 11[\s\S]*Decide later/.test(terminal.screen));
  await terminal.answer('', `${UP}${UP}${UP}\r`);
  await terminal.answer('Go ahead?', '\r');
  await terminal.answer('Decide later', '\r');

  expect(await terminal.exited).toEqual([0, null]);
  expect(terminal.screen).toMatch(
    /running · execute[\s\S]*T1 +The app has a new file[\s\S]*\$0\.00 of \$2\.00[\s\S]*Card c1 · approval[\s\S]*Delivered on/,
  );
  expect(terminal.screen).toMatch(/Dashboard +http:\S+\?token=\S+#\/builds\/\S+\s+Temporal +http:/);
  expect(terminal.screen).toMatch(/Proof +\w+:[\s\S]*Size +1 file, \+12 -0[\s\S]*Minor findings +none[\s\S]*Cost +\$0/);
  expect(terminal.screen).toContain('without delivering "The app has a new file');
  expect(JSON.parse(readFileSync(join(home, 'config.json'), 'utf8'))).toEqual({
    endpoint: url,
    model: 'local',
    price: '0',
  });
  expect(statSync(join(home, 'secrets')).mode & 0o777).toBe(0o700);
});

test('a note that is being typed when its card is answered elsewhere stays on screen, with what to do', async ({
  world,
}) => {
  const { yard, id } = await world.run({ profile: 'supervised' });
  const terminal = onTerminal(world, ['watch', id], world.env);
  await terminal.answer('Show the diff', `${DOWN}\r`);
  await terminal.answer('Your note', 'Use tabs');
  await until(() => terminal.screen.includes('Use tabs'));

  await yard.answer(id, 'c1', 'approve');

  expect(await terminal.exited).toEqual([0, null]);
  expect(terminal.screen).toMatch(/Use tabs[\s\S]*Card c1 has been answered elsewhere[^\n]*steer/);
});
