import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Files whose time lies in a few long tests. Begun late, they would end the run with a core idle. */
const FIRST = ['crashes', 'repositories', 'stack', 'upgrades', 'cli'].map((name) => `/${name}.test.ts`);

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const first = FIRST.flatMap((name) => files.filter(({ moduleId }) => moduleId.endsWith(name)));
    return [...first, ...(await super.sort(files.filter((file) => !first.includes(file))))];
  }
}

export default defineConfig({
  test: {
    include: [process.env.SUITE ?? 'test/**/*.test.ts'],
    tags: [{ name: 'extra' }],
    globalSetup: 'test/support/global-setup.ts',
    // Builds mostly wait, so a few run at once. The limits are there to catch a hang, not to time anything.
    maxWorkers: 3,
    maxConcurrency: 2,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    sequence: { sequencer: LongestFirst },
    // A test's state is in its World, so files can share a process, and load the library once.
    isolate: false,
    // The built package starts processes by their paths in dist/, so Node loads it as users' programs do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
