import { expect } from 'vitest';
import { bash, change, read, task } from './script.js';
import { historiesOf } from './world.js';

async function withinLimits(world, id) {
  const histories = await historiesOf(await world.temporal(), id);
  const most = (field) => Math.max(...histories.map((history) => history[field]));
  expect(most('events')).toBeLessThan(10_000);
  expect(most('bytes')).toBeLessThan(10_000_000);
  return { histories, mostEvents: most('events'), mostBytes: most('bytes') };
}

/** One task whose every turn adds about 500 bytes to its transcript. */
export async function longTask(world, turns, { env, onTurn = (_turn) => {} } = {}) {
  const step = (turn) =>
    turn % 2 === 0 ? read('notes.txt', { offset: turn, limit: 1 }) : bash(`sed -n ${turn}p notes.txt`);
  const implementer = ({ turn }) => {
    onTurn(turn);
    return turn < turns ? step(turn) : change({ 'src/A.txt': 'a' });
  };
  const files = {
    'notes.txt': Array.from({ length: turns }, (_, line) => `note ${line} ${'of some length '.repeat(22)}\n`).join(''),
  };
  const build = await world.run({
    files,
    checks: ['true'],
    tasks: [task('A')],
    model: 'm',
    price: 0,
    env: { NIGHTYARD_CONTEXT_WINDOW: '1000000', ...env },
    script: { implementer },
  });

  const requests = build.model.of('implementer');
  expect(build.end.state).toBe('done');
  expect(requests.map(({ turn }) => turn)).toEqual(Array.from({ length: turns }, (_, index) => index + 1));
  expect(requests.at(-1).messages).toHaveLength(2 * turns);
  return {
    transcriptBytes: JSON.stringify(requests.at(-1).body.messages).length,
    ...(await withinLimits(world, build.id)),
  };
}

/** A plan of small tasks, while bad signals keep arriving. Each must be noted, whichever run of the workflow gets it. */
export async function longPlan(world, count, { env, onLanded = (_landed) => {}, signalEveryMs = 100 } = {}) {
  const tasks = Array.from({ length: count }, (_, index) =>
    task(`T${index}`, { dependsOn: index % 5 === 4 ? [`T${index - 1}`] : [] }),
  );
  const build = await world.start({
    tasks,
    env,
    profile: 'supervised',
    model: 'm',
    price: 0,
    script: { implementer: ({ task: id }) => change({ [`src/${id}.txt`]: id }) },
  });
  const handle = (await world.temporal()).workflow.getHandle(build.id);
  let signals = 0;
  for (let status = await build.status(); status.state === 'running'; status = await build.status()) {
    onLanded(status.tasks.filter(({ state }) => state === 'landed').length);
    await handle.signal('decide', { card: `none-${++signals}`, option: 'x' });
    await new Promise((resolve) => setTimeout(resolve, signalEveryMs));
  }

  const end = await build.answer('approval', 'approve');
  expect(build.repo.landed(end).sort()).toEqual(tasks.map(({ id }) => id).sort());
  expect(build.model.of('implementer')).toHaveLength(count);
  expect(await build.events('bad-signal')).toHaveLength(signals);
  const limits = await withinLimits(world, build.id);
  return { ...limits, signals, runs: limits.histories.filter(({ workflowId }) => workflowId === build.id).length };
}
