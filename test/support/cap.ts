import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { sendEvents } from './model.js';
import { seeded } from './random.js';
import { bash, refuse, task } from './script.js';

/**
 * One case of the cap's property. Tasks never finish, and the endpoint bills as much as it can: often the whole output
 * limit, up to a token for each byte of input, and in full for every call that it then loses.
 */
export async function capHolds(world, seed, killWorker) {
  const random = seeded(seed);
  const [input, output] = [random.between(0, 2000) / 100, random.between(1, 8000) / 100];
  const outputLimit = random.pick([2048, 5000, 16_384]);
  const budget = Number((((5000 * input + outputLimit * output) / 1e6) * random.between(3, 9)).toFixed(4));
  const tokensPerByte = random.pick([0.25, 0.5, 1]);
  const parallel = random.between(1, 6);
  const killAt = killWorker ? random.between(1, 4) : 0;

  let seen = 0;
  async function implementer({ body, limit, n }) {
    const usage = {
      input: Math.floor(JSON.stringify([body.messages, body.tools]).length * tokensPerByte),
      output: random.pick([limit, limit, random.between(1, limit)]),
    };
    const fate = random.next();
    if (++seen === killAt) await killWorker();
    await sleep(random.between(0, 100));
    if (fate < 0.08) return refuse(random.pick([429, 500, 503]), { message: 'Not now.' }, { 'retry-after-ms': '20' });
    if (fate < 0.14) return { usage, raw: (response) => response.writeHead(504).end() };
    if (fate < 0.2)
      return {
        usage,
        raw: (response) => [sendEvents(response, [{ choices: [{ delta: { content: 'Let' } }] }]), response.end()],
      };
    return { usage, calls: [bash(`seq ${n} ${n + random.between(0, 400)}`)], cutOff: fate < 0.25 };
  }

  const tasks = Array.from({ length: parallel }, (_, index) => task(`T${index}`));
  const build = await world.start({
    tasks,
    parallel,
    budget,
    model: 'm',
    price: `${input},${output}`,
    env: { NIGHTYARD_OUTPUT_LIMIT: `${outputLimit}` },
    script: { implementer },
  });
  let end = await build.wait();
  for (
    let card = end.cards[0];
    !end.budget.alerts.includes(100);
    card = end.cards.find(({ kind }) => kind === 'blocked')
  ) {
    if (card.kind === 'blocked') await build.yard.answer(build.id, card.id, 'retry');
    end = await build.wait();
  }

  const tally = build.model.tally(input, output);
  expect(tally, `seed ${seed}`).toBeGreaterThan(0);
  expect(tally, `seed ${seed}`).toBeLessThanOrEqual(end.budget.spentUsd + 1e-9);
  expect(end.budget.spentUsd, `seed ${seed}`).toBeLessThanOrEqual(budget);
  await build.yard.cancel(build.id);
  return { share: tally / budget, requests: build.model.requests.length };
}
