import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Listener, TestRunner } from './runner.js';

/** Copies a listener into a folder that commands can see, and returns the place of the copy. */
export async function installListener({ name }: Listener, folder: string): Promise<string> {
  await cp(new URL(`listeners/${name}`, import.meta.url), join(folder, name), { recursive: true });
  return join(folder, name);
}

const report = z.array(
  z.object({ suite: z.string(), name: z.string(), outcome: z.enum(['passed', 'failed', 'skipped']) }),
);

/** The reports that our listeners write beside themselves, one for each run of the runner with this name. */
export const listenerReports = (name: string): NonNullable<TestRunner['reports']> => ({
  patterns: [`*/${name}-*.json`],
  parse: (text) => report.parse(JSON.parse(text)),
});
