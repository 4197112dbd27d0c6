import { night } from '../support/night.js';
import { test } from '../support/world.js';

// The full-size form of test/promises/night.test.ts.

test('a night', async ({ world }) => {
  const seed = Number(process.env.SEED ?? 1);
  const onProgress = (line) => process.stderr.write(`${line}\n`);
  console.log({ seed, ...(await night(world, { seed, issues: 30, kills: 50, outageMs: 60_000, onProgress })) });
});
