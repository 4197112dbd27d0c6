import { spawn } from 'node:child_process';
import { expect } from 'vitest';
import { usablePort } from '../worker/stack/service.js';
import { task } from './support/script.js';
import { test, until } from './support/world.js';

// Tool calls against the real llama.cpp. docs/measurements.md says how to run this, and what it showed.

/** A small model may never finish its task, so the build is paused after this many replies. */
const ENOUGH_REPLIES = 6;

/** Starts llama-server, which reads the model's path and its other settings from its own LLAMA_ARG_ variables. */
async function startServer(world) {
  expect(process.env.LLAMA_ARG_MODEL, 'Set LLAMA_ARG_MODEL to the path of a GGUF file').toBeTruthy();
  const port = await usablePort(undefined, []);
  const args = `--host 127.0.0.1 --port ${port} --jinja --metrics --ctx-size 8192 --parallel 1 --temp 0`.split(' ');
  const server = spawn('llama-server', args, { stdio: ['ignore', 'ignore', 'pipe'] });
  world.cleanups.push(() => server.kill());
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  server.on('error', (error) => (log += `${error.message}. Put llama-server on the PATH.`));
  const url = `http://127.0.0.1:${port}`;
  await until(async () => {
    if (server.exitCode !== null) throw new Error(`llama-server is not running: ${log.slice(-2000)}`);
    return (await fetch(`${url}/health`).catch(() => null))?.ok;
  }, 250);
  return url;
}

/** The server's own count. Its input leaves out what came from its cache. */
async function tally(url) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  const counter = (name) => Number(new RegExp(`^llamacpp:${name}_total (.+)$`, 'm').exec(metrics)[1]);
  return { uncached: counter('prompt_tokens'), output: counter('tokens_predicted') };
}

test('doctor sees llama.cpp call a tool', async ({ world }) => {
  const env = { OPENAI_BASE_URL: `${await startServer(world)}/v1` };
  const { code, stdout } = await world.cli(['doctor', '--model', 'local', '--price', '0'], { env });
  console.log(stdout);

  expect([code, stdout]).toEqual([0, expect.stringContaining('The model called a tool.')]);
});

test("an implementer's tool calls run, their results go back, and the ledger matches the server", async ({ world }) => {
  const url = await startServer(world);
  const brief = 'Call the write tool to create the file src/A.txt with the content "night". Then call the submit tool.';
  // Only the implementer has the premium tier. The other roles are scripted.
  const build = await world.start({
    tasks: [task('A', { brief, acceptance: ['src/A.txt holds the word night.'], tier: 'premium' })],
    models: { premium: { model: 'local', endpoint: `${url}/v1`, price: 0, contextWindow: 8192 } },
    outputLimit: 256,
  });
  const calls = () => world.sql(`select * from calls where build = $1 and model = 'local' order by id`, [build.id]);
  const isStill = async () => (await build.status()).state !== 'running';
  await until(async () => (await isStill()) || (await calls()).length >= ENOUGH_REPLIES, 2000, 800_000);
  if (!(await isStill())) await build.yard.pause(build.id);
  await until(async () => (await calls()).every(({ state }) => state !== 'reserved'), 2000, 800_000);

  const ledger = await calls();
  const sum = (column) => ledger.reduce((total, row) => total + Number(row[column]), 0);
  const { transcripts } = await build.yard.log(build.id);
  const turns = transcripts.filter(({ role }) => role === 'implementer').flatMap(({ messages }) => messages.slice(2));
  for (const { role, text, calls: made = [] } of turns)
    console.log(`${role}: ${text}`, ...made.map((call) => `${call.name} ${call.arguments}`));
  console.table(ledger, ['state', 'input_tokens', 'cached_tokens', 'output_tokens']);
  console.log(`The build is ${(await build.status()).state}.`);

  expect(ledger.filter(({ state }) => state !== 'settled')).toEqual([]);
  expect(turns.map(({ role }) => role).join()).toContain('assistant,tool');
  expect(await tally(url)).toEqual({
    uncached: sum('input_tokens') - sum('cached_tokens'),
    output: sum('output_tokens'),
  });
});
