import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: [process.env.SUITE ?? 'test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Builds mostly wait, so a few run at once. The limits are there to catch a hang, not to time anything.
    maxWorkers: 2,
    maxConcurrency: 2,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // The built package starts processes by their paths in dist/, so Node loads it as users' programs do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
