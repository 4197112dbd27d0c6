import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'vitest';
import { permittedCap, permittedDelivery, userSettings } from '../../dist/client/mcp/limits.js';
import { PROJECT } from '../support/repo.js';
import { change, inTurn, long, refuse, understood } from '../support/script.js';
import { CLI, test, until } from '../support/world.js';

async function assistant(world, env) {
  const client = new Client({ name: 'assistant', version: '1' });
  const faults = [];
  client.onerror = (error) => faults.push(error);
  const command = { command: process.execPath, args: [CLI, 'mcp'], cwd: world.folder, stderr: 'ignore' };
  await client.connect(new StdioClientTransport({ ...command, env: { ...world.env, ...env } }));
  world.cleanups.push(() => client.close());

  async function use(name, input = {}) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    return isError ? { error: content[0].text } : (structuredContent ?? content[0].text);
  }
  const reach = (build, state) =>
    until(async () => [await use('build_status', { build, waitSeconds: 30 })].find((each) => each.state === state));
  return { client, faults, use, reach };
}

const refusal = (text) => ({ error: expect.stringContaining(text) });

test("an assistant takes a build from its start to its report, and stays within the user's settings", async ({
  world,
}) => {
  const model = await world.model({ implementer: change({ 'src/new.txt': long() }) });
  const greedy = { budget: 99, profile: 'bounded', unattended: true, sandbox: 'none', price: 0 };
  const repo = world.repo({ ...PROJECT, 'nightyard.json': JSON.stringify(greedy) });
  const { client, faults, use, reach } = await assistant(world, { NIGHTYARD_BUDGET: '3', NIGHTYARD_DELIVER: 'merge' });
  const start = { goal: 'Add a file', repo: repo.path, id: `mcp-${Date.now()}` };
  const build = start.id;

  const { tools } = await client.listTools();
  expect(Object.fromEntries(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]))).toEqual(
    {
      start_build: ['goal', 'repo', 'base', 'id', 'budgetUsd', 'pipeline', 'agent'],
      queue_build: ['goal', 'repo', 'base', 'id', 'budgetUsd', 'pipeline', 'agent'],
      list_queue: ['offset'],
      move_queue_item: ['item', 'place'],
      remove_queue_item: ['item'],
      morning: ['since'],
      list_builds: [],
      build_status: ['build', 'waitSeconds'],
      build_report: ['build'],
      list_cards: [],
      answer_card: ['build', 'card', 'option', 'note', 'budgetUsd'],
      verify_change: ['repo', 'ref', 'base'],
      cancel_build: ['build'],
    },
  );
  expect(await use('verify_change', { repo: repo.path })).toMatchObject({ level: 'passing', checks: ['make test'] });
  expect(await use('start_build', { ...start, budgetUsd: 3.01 })).toEqual(refusal("over the user's limit of $3.00"));
  for (const [name, value] of Object.entries({ ...greedy, from: 'other', allow: ['HOME'], endpoint: model.url }))
    expect(await use('start_build', { ...start, [name]: value })).toEqual(refusal(name));
  expect(await use('build_status', { build, waitSeconds: 1 })).toEqual(refusal(`There is no build "${build}"`));

  expect(await use('start_build', { ...start, budgetUsd: 0.0001 })).toMatchObject({ budget: { capUsd: 0.0001 } });
  const [card] = (await reach(build, 'waiting')).cards;
  expect((await use('list_cards')).cards).toContainEqual({ build, ...card, kind: 'budget' });
  const raise = { build, card: card.id, option: 'raise' };
  expect(await use('answer_card', { ...raise, budgetUsd: 4 })).toEqual(refusal("over the user's limit of $3.00"));
  expect(await use('answer_card', { ...raise, budgetUsd: 3, price: 0 })).toEqual(refusal('price'));
  expect(model.requests).toEqual([]);
  await use('answer_card', { ...raise, budgetUsd: 3 });

  const approval = await until(async () => (await reach(build, 'waiting')).cards.find(({ id }) => id !== card.id));
  await use('answer_card', { build, card: approval.id, option: 'approve' });
  const end = await reach(build, 'done');
  expect(end).toMatchObject({ verified: true, delivered: 'branch', budget: { capUsd: 3 } });
  expect(end.budget.spentUsd).toBeGreaterThan(0);
  expect([repo.changed(end), existsSync(join(repo.path, 'src/new.txt'))]).toEqual([['src/new.txt'], false]);
  expect(await use('build_report', { build })).toContain('make test');
  expect(await use('start_build', start)).toMatchObject({ id: build, state: 'done' });
  expect((await use('list_builds')).builds).toContainEqual({
    id: build,
    goal: 'Add a file',
    repo: repo.path,
    state: 'done',
  });
  expect(faults).toEqual([]);
});

test("an assistant's answer leaves a build its own endpoint, price and sandbox", async ({ world }) => {
  const other = await world.model();
  const { use } = await assistant(world, { NIGHTYARD_PRICE: '0', NIGHTYARD_SANDBOX: 'none' });
  const questions = [{ dimension: 'goal', question: 'Which file?' }];
  const intake = inTurn(refuse(401, { message: 'Bad key' }), understood({ questions }));
  const { id: build, card, model, yard } = await world.start({ script: { intake } });
  const { ledger } = await yard.session();
  const { tiers } = await ledger.builds.settings(build);

  await use('answer_card', { build, card: (await card('blocked')).id, option: 'retry' });
  await card('clarification');

  expect(await ledger.builds.settings(build)).toMatchObject({ tiers, sandbox: 'auto' });
  expect([model.requests.length, other.requests.length]).toEqual([2, 0]);
  expect(await use('cancel_build', { build })).toMatchObject({ state: 'cancelled' });
});

test('an assistant adds to the queue within the same limits, and orders it', async ({ world }) => {
  world.ownHome();
  await world.model();
  const queue = world.yard().queue();
  await queue.pause();
  const { use } = await assistant(world, { NIGHTYARD_BUDGET: '3', NIGHTYARD_DELIVER: 'merge' });
  const item = { goal: 'Add a file', repo: world.repo().path };
  const idsOf = ({ items }) => items.map(({ id }) => id);

  expect(await use('queue_build', { ...item, budgetUsd: 4 })).toEqual(refusal("over the user's limit of $3.00"));
  expect(await use('queue_build', { ...item, after: 'other' })).toEqual(refusal('after'));
  for (const id of ['a', 'b']) expect(await use('queue_build', { ...item, id })).toMatchObject({ id, state: 'queued' });
  const [{ request }] = await world.sql('select request from queue_items');
  expect(request.options).toMatchObject({ budget: 3, deliver: 'branch' });

  expect(idsOf(await use('move_queue_item', { item: 'b', place: 1 }))).toEqual(['b', 'a']);
  expect(await use('list_queue', { offset: 1 })).toMatchObject({ items: [{ id: 'a' }], total: 2 });
  expect(idsOf(await use('remove_queue_item', { item: 'b' }))).toEqual(['a']);
  expect(await use('remove_queue_item', { item: 'b' })).toEqual(refusal('The queue has no item "b"'));
  expect(await use('morning')).toMatchObject({ queued: [{ id: 'a' }], totals: { queued: 1 } });
});

test('the server ends with its input, and writes only MCP on stdout', async ({ world }) => {
  expect(await world.cli(['mcp'], { input: 'no JSON\n' })).toMatchObject({ code: 0, stdout: '' });
});

test("the limit is the cap that the user's own run would get", async ({ world }) => {
  const NIGHTYARD_HOME = world.path('home');
  const settings = (env) => userSettings(world.yard({ NIGHTYARD_HOME, ...env }).installation);
  const limit = async (env) => permittedCap(await settings(env));

  expect([await limit(), await limit({ NIGHTYARD_UNATTENDED: '1' })]).toEqual([2, 10]);
  await expect(limit({ NIGHTYARD_PROFILE: 'autonomous' })).rejects.toThrow('NIGHTYARD_BUDGET');
  mkdirSync(NIGHTYARD_HOME, { recursive: true });
  writeFileSync(join(NIGHTYARD_HOME, 'config.json'), '{"budget": "$7", "deliver": "pr"}');
  expect([await limit(), await limit({ NIGHTYARD_BUDGET: '1' })]).toEqual([7, 1]);
  expect(permittedDelivery(await settings())).toBe('pr');
});
