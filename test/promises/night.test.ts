import { expect } from 'vitest';
import { night } from '../support/night.js';
import { EXTRA, test } from '../support/world.js';

test('a night of labelled issues ends with one pull request or one reason for each', {
  ...EXTRA,
  timeout: 600_000,
}, async ({ world }) => {
  const figures = await night(world, { seed: 1, issues: 4, kills: 3, outageMs: 4000 });

  expect(figures).toMatchObject({ pullRequests: 3, reasons: 1, rounds: 3 });
});
