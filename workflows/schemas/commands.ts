import { z } from 'zod';

/** A setup command or a check. It runs in bash, in the project's folder. */
export interface FoundCommand {
  command: string;
  /** The file that it came from, or `USER_SOURCE`. */
  source: string;
  /** A linter or the like, without which the other checks still mean something. If it cannot run, it is left out. */
  optional?: boolean;
  /** An agent proposed it, so what it writes stays in its build. */
  byAgent?: boolean;
}

/** The source of a command that the user named, with a flag or in a settings file. */
export const USER_SOURCE = 'settings';

/** One answer to the question of how a project is set up and checked. */
export interface ProjectCommands {
  setup: FoundCommand[];
  checks: FoundCommand[];
  /** What the source also runs, and why Nightyard does not. */
  leftOut: { command: string; reason: string }[];
  /** The servers that the project's CI starts for its tests, such as a database. */
  services: { name: string; port: number | null }[];
}

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** One test of one run. Its suite and name are the same in every run and workspace, but two tests may share both. */
export interface TestCase {
  /** Its file, package or class, as far as the runner tells. It may be empty. */
  suite: string;
  name: string;
  outcome: keyof TestCounts;
}

const commands = z.array(z.string().trim().min(1).max(2000)).max(20);

export const setupResult = z.object({
  setup: commands.describe('Run once in each new checkout, in this order'),
  checks: commands.describe('Empty if nothing that tests the project can run here'),
  sources: z.array(z.string().trim().min(1)).max(20).describe('The files that told you, the most important first'),
  summary: z.string().max(2000).describe('What was wrong, what you left out, and anything that a person must do'),
});
export type SetupResult = z.output<typeof setupResult>;
