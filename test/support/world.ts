import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { Nightyard } from 'nightyard';
import pg from 'pg';
import { test as base, inject } from 'vitest';
import { ScriptedModel } from './model.js';
import { Repo } from './repo.js';

export const CLI = fileURLToPath(new URL('../../nightyard', import.meta.url));

/** Marks a costly test of a rare case, which `npm run test:extra` runs and `npm test` leaves out. */
export const EXTRA = { tags: ['extra'] };

/** Polls until `look` returns a value. The test's own time limit ends a wait that never succeeds. */
export async function until(look, pause = 50, limit = 200_000) {
  for (const deadline = Date.now() + limit; Date.now() < deadline; await sleep(pause)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Waited in vain for ${look}`);
}

/** One test's folder, models and builds. They use the shared stack, unless the test gives `env` another home. */
export class World {
  cleanups = [];
  said = [];

  constructor({ root, env }) {
    this.folder = mkdtempSync(join(root, 'case-'));
    this.env = { ...env };
  }

  path(...names) {
    return join(this.folder, ...names);
  }

  repo(files, name = `repo-${randomBytes(3).toString('hex')}`) {
    return Repo.create(this.path(name), this.env, files);
  }

  /** Starts a model, and points this world at it. */
  async model(script, port) {
    const model = await ScriptedModel.start(script, port);
    this.cleanups.push(() => model.close());
    this.env.OPENAI_BASE_URL = model.url;
    return model;
  }

  yard(env = {}, base = this.env) {
    const yard = new Nightyard({ env: { ...base, ...env }, onProgress: (line) => this.said.push(line) });
    this.cleanups.push(() => yard.close());
    return yard;
  }

  /** Gives this world a home, and so a stack, of its own. */
  ownHome(name = 'home') {
    const home = { NIGHTYARD_HOME: this.path(name) };
    Object.assign(this.env, home);
    this.cleanups.push(() => new Nightyard({ env: { ...this.env, ...home } }).down());
    return home.NIGHTYARD_HOME;
  }

  /** Starts a build of a fresh repository. `tasks` makes it one from a plan. */
  async start({ script, files, repo = this.repo(files), tasks, env, ...options } = {}) {
    const model = await this.model(script);
    const yard = this.yard(env);
    const defaults = { goal: 'Add a file to the app', profile: 'bounded', plan: tasks && { tasks } };
    const { id } = await yard.start({ ...defaults, repo: repo.path ?? repo, ...options });
    return this.attach({ id, yard, model, repo });
  }

  attach({ id, yard, ...rest }) {
    this.cleanups.push(() => yard.cancel(id).catch(() => {}));
    const card = (kind) => until(async () => (await yard.status(id)).cards.find((each) => each.kind === kind), 250);
    return {
      ...{ id, yard, card, ...rest },
      status: () => yard.status(id),
      /** Until it has ended or needs a person. */
      wait: () => yard.wait(id),
      until: (isSo) => until(async () => [await yard.status(id)].find(isSo), 250),
      events: async (kind) =>
        (await yard.log(id)).events.filter((event) => event.kind === kind).map(({ text }) => text),
      async answer(kind, option, options) {
        await yard.answer(id, (await card(kind)).id, option, options);
        return yard.wait(id);
      },
    };
  }

  /** Starts a build, and waits until it has ended or needs a person. */
  async run(options) {
    const build = await this.start(options);
    return { ...build, end: await build.wait() };
  }

  cli(args, { env, cwd = this.folder, input = '', program = CLI } = {}) {
    return new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [program, ...args],
        { cwd, env: { ...this.env, ...env }, maxBuffer: 1e9 },
        (_, stdout, stderr) => {
          resolve({
            code: child.exitCode,
            stdout,
            stderr,
            json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined,
          });
        },
      );
      child.stdin.on('error', () => {}).end(input);
      this.cleanups.push(() => child.kill());
    });
  }

  async temporal() {
    const connection = await Connection.connect({ address: (await this.yard().up()).temporal.address });
    this.cleanups.push(() => connection.close());
    return new Client({ connection });
  }

  async sql(text, values, yard = this.yard()) {
    const client = new pg.Client({
      connectionString: (await yard.up()).databaseUrl,
      options: '-c search_path=nightyard',
    });
    client.on('error', () => {});
    await client.connect();
    return client
      .query(text, values)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  }

  /** A new, empty database in the shared Postgres. */
  async database() {
    const name = `test_${randomBytes(6).toString('hex')}`;
    await this.sql(`create database ${name}`);
    return (await this.yard().up()).databaseUrl.replace(/postgres$/, name);
  }

  /** The URL of a new database, reached through a port of its own. */
  async forwardedDatabase() {
    const url = new URL(await this.database());
    const port = Number(url.port);
    const server = net.createServer((client) => pipeline(client, net.connect(port, '127.0.0.1'), client, () => {}));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    this.cleanups.push(() => server.close());
    return Object.assign(url, { port: server.address().port }).href;
  }

  async close() {
    for (const cleanup of this.cleanups.reverse()) await cleanup();
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  async world({}, use) {
    const world = new World(inject('shared'));
    await use(world);
    await world.close();
  },
});

export const verdicts = (task) => task.reviews.map(({ kind, verdict }) => `${kind} ${verdict}`);
export const optionsOf = (card) => card.options.map(({ id }) => id);
export const states = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));

/** Each history of a build and its children, through every continue-as-new. */
export async function historiesOf(client, id) {
  const histories = [];
  const read = async (workflowId, runId) => {
    const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    const { historySize } = await client.workflow.getHandle(workflowId, runId).describe();
    histories.push({ workflowId, history, events: history.events.length, bytes: historySize });
    for (const event of history.events) {
      const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
      if (child) await read(child.workflowId, child.runId);
    }
    const earlier = history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
    if (earlier) await read(workflowId, earlier);
  };
  await read(id);
  return histories;
}
