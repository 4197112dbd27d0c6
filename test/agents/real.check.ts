import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { isAlive, signalProcess } from '../../core/system/processes.js';
import { seeded } from '../support/random.js';
import { PROJECT } from '../support/repo.js';
import { fail, gate, pass, task } from '../support/script.js';
import { test, until, verdicts } from '../support/world.js';
import { AGENTS, startEndpoint } from './endpoint.js';

const KILLS = Number(process.env.KILLS ?? 20);
const SEED = Number(process.env.SEED ?? 1);
const FINDING = 'The last line is missing.';
const FOUR = ['A', 'B', 'C', 'D'];

const reviewer = ({ text, task: id }) => (id === 'A' && !/^\+21$/m.test(text) ? fail(FINDING) : pass());

/** Writes the task's file and submits it. It goes by the conversation alone, so a kill does not put it off. */
const implement =
  (andThen = '') =>
  ({ task: id, text, result }) => {
    const file = `src/${id}.txt`;
    if (result?.id.startsWith('submit')) return { say: 'It is done.' };
    if (result?.text.includes('written-0'))
      return { submit: { status: 'completed', summary: 'It is done.', files: [file], commitSubject: `Add ${id}` } };
    return { shell: `seq ${text.includes(FINDING) ? 21 : 20} > ${file}; echo written-$?; ${andThen}` };
  };

async function start(world, agent, ids, { files, ...options } = {}) {
  const [yard, repo] = [world.yard(), world.repo(files && { ...PROJECT, ...files })];
  const plan = { tasks: ids.map((id) => task(id)) };
  const { id } = await yard.start({ goal: 'Add files', profile: 'bounded', agent, plan, repo: repo.path, ...options });
  return world.attach({ id, yard, repo });
}

/** The processes below one of ours, with their command lines. */
function descendantsOf(pid) {
  const all = execFileSync('ps', ['-eo', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => /^ *(\d+) +(\d+) (.*)/.exec(line) ?? [])
    .map(([, own, parent, command]) => ({ pid: Number(own), parent: Number(parent), command }));
  const below = (parent) => all.filter((each) => each.parent === parent).flatMap((each) => [each, ...below(each.pid)]);
  return below(pid);
}

test('there is no network but loopback', () => {
  expect(Object.keys(networkInterfaces())).toEqual(['lo']);
});

describe.for(Object.keys(AGENTS))('%s', (agent) => {
  const report = (figures) => console.log(agent, JSON.stringify(figures));

  test("ends verified after a failed review, with a ledger equal to the endpoint's tally", async ({ world }) => {
    const endpoint = await startEndpoint(world, agent, { next: implement(), script: { reviewer } });
    const build = await start(world, agent, ['A']);
    const end = await build.wait();

    expect(end).toMatchObject({ state: 'done', verified: true, agent, budget: { unconfirmedUsd: 0 } });
    expect(verdicts(end.tasks[0])).toEqual(['fast fail', 'fast pass']);
    expect(build.repo.git('show', `${end.branch}:src/A.txt`)).toMatch(/\n21\n?$/);
    // The finding came in the session that had made the first submission.
    expect(endpoint.calls.find(({ text }) => text.includes(FINDING)).text).toMatch(/submit_\d/);
    expect(await build.events('warning')).toEqual([]);
    expect(await build.yard.report(build.id)).toContain(`the outside agent ${agent}`);
    expect(end.budget.spentUsd).toBeCloseTo(await endpoint.tally(), 8);
    report({ requests: endpoint.calls.length, ledgerUsd: end.budget.spentUsd, tallyUsd: await endpoint.tally() });
  });

  test("has the repository's instructions and the user's, but no key", async ({ world }) => {
    const home = world.ownHome();
    const user = world.repo(
      {
        '.claude/CLAUDE.md': 'Personal rule 7.',
        '.codex/AGENTS.md': 'Personal rule 7.',
        '.claude/.credentials.json': `{"key": "real-key-${'0'.repeat(24)}"}`,
        '.codex/auth.json': `{"key": "real-key-${'0'.repeat(24)}"}`,
        '.gitconfig': readFileSync(join(world.env.HOME, '.gitconfig'), 'utf8'),
      },
      'user',
    );
    world.env.HOME = user.path;
    const places = `/proc/[0-9]*/environ /proc/[0-9]*/cmdline . ~ /tmp /run /etc ${home} ${user.path}`;
    const count = (name, pattern) => `echo ${name}-$(command grep -rlsE -D skip '${pattern}' ${places} | wc -l)`;
    // The search finds the meter's address, which shows that it works. Claude Code defines a grep of its own.
    const search = `${count('keys', 'real-key-[0-9a-f]{24}')}; ${count('addresses', 'OPENAI_BASE_UR[L]=')}`;
    const endpoint = await startEndpoint(world, agent, { next: implement(search) });
    await world.yard().up();
    writeFileSync(join(home, 'config.json'), JSON.stringify({ agents: { [agent]: { personal: true } } }));
    const build = await start(world, agent, ['A'], { files: { 'AGENTS.md': 'Project rule 8.' } });

    expect(await build.wait()).toMatchObject({ state: 'done', verified: true });
    const sent = endpoint.calls.map(({ text }) => text).join();
    expect(sent.match(/keys-\d+\\+naddresses-\d/)?.[0]).toMatch(/^keys-0\D+[1-9]$/);
    for (const words of ['Personal rule 7.', 'Project rule 8.']) expect(sent.includes(words), words).toBe(true);
    expect(sent.includes(endpoint.key)).toBe(false);
    expect(await build.yard.doctor({ agent })).toContainEqual({
      name: 'agent',
      ok: true,
      detail: expect.stringContaining('started and answered'),
    });
  });

  test('never passes the cap with four tasks at once, and goes on when it is raised', async ({ world }) => {
    const [cap, allAsk, asked] = [6, gate(), new Set()];
    let isRaised = false;
    const next = async (request) => {
      if (asked.add(request.task).size === FOUR.length) allAsk.open();
      const busy = { shell: `echo step ${endpoint.calls.length}` };
      return isRaised ? implement()(request) : allAsk.after(busy)(request);
    };
    const endpoint = await startEndpoint(world, agent, { next, billsAll: true, delayMs: 100 });
    const build = await start(world, agent, FOUR, { budget: cap });
    const { budget } = await build.until(
      ({ tasks, budget: { alerts } }) => alerts.includes(100) && tasks.every(({ state }) => state !== 'running'),
    );
    const [tally, requests] = [await endpoint.tally(), endpoint.calls.length];

    expect(endpoint.seen.mostTasksAtOnce).toBe(4);
    expect(tally).toBeLessThanOrEqual(cap);
    expect(budget.spentUsd).toBeCloseTo(tally, 8);
    isRaised = true;
    expect(await build.answer('budget', 'raise', { budget: 100 })).toMatchObject({ state: 'done', verified: true });
    report({ cap, requests, tallyUsd: tally });
  });

  test(`survives ${KILLS} random kills`, async ({ world }) => {
    const random = seeded(SEED);
    const home = world.ownHome();
    const script = { reviewer };
    const endpoint = await startEndpoint(world, agent, { next: implement('sleep 1'), script, delayMs: 500 });
    const stack = () => JSON.parse(readFileSync(join(home, 'stack/stack.json'), 'utf8')).processes;
    const agentProcesses = () =>
      descendantsOf(stack().worker?.pid).filter(
        ({ command }) => /^\S+( \S+)?\/node_modules\/@\S+( |$)/.test(command) && !command.includes('bwrap'),
      );
    const kills = [];

    async function build(disturbed) {
      const { id, yard, repo } = await start(world, agent, FOUR, { budget: 1000 });
      const look = () => yard.status(id).catch(() => undefined);
      const isOver = async () => !['running', undefined].includes((await look())?.state);
      while (disturbed && kills.length < KILLS) {
        // Each kill falls while an agent is at work, and after the model has been called since the last one.
        const before = endpoint.calls.length;
        await until(async () => endpoint.calls.length > before || (await isOver()), 200);
        await sleep(random.between(0, 1500));
        if (await isOver()) break;
        const agents = agentProcesses();
        if (agents.length === 0) continue;
        const victim = random.pick(['agent', 'agent', 'worker', 'worker', 'temporal', 'postgres']);
        if (victim !== 'agent' && !isAlive(stack()[victim])) continue;
        signalProcess((victim === 'agent' ? random.pick(agents) : stack()[victim]).pid, 'SIGKILL');
        kills.push(victim);
      }
      await until(isOver, 500, 600_000);
      const end = await until(look);
      expect(end, `after ${kills}`).toMatchObject({ state: 'done', verified: true, cards: [] });
      expect(repo.landed(end).sort()).toEqual(FOUR);
      expect(end.tasks.map(({ attempts }) => attempts)).toEqual([2, 1, 1, 1]);
      return { tree: repo.git('rev-parse', `${end.branch}^{tree}`), ...end.budget };
    }

    const builds = [await build(false)];
    while (kills.length < KILLS) builds.push(await build(true));
    const sum = (field) => builds.reduce((total, each) => total + each[field], 0);
    const tally = await endpoint.tally();

    expect(new Set(builds.map(({ tree }) => tree)).size).toBe(1);
    expect(sum('spentUsd') + 1e-9).toBeGreaterThanOrEqual(tally);
    expect(sum('spentUsd') - sum('unconfirmedUsd')).toBeLessThanOrEqual(tally + 1e-9);
    const tookOver = endpoint.calls.filter(({ text }) => text.includes('a session that cannot be continued'));
    const victims = Object.fromEntries(kills.map((name) => [name, kills.filter((each) => each === name).length]));
    report({
      victims,
      newSessions: new Set(tookOver.map(({ build: id, task: name }) => id + name)).size,
      builds: builds.length - 1,
      tallyUsd: tally,
      ledgerUsd: sum('spentUsd'),
      unconfirmedUsd: sum('unconfirmedUsd'),
    });
  });
});
