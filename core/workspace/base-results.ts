import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { commandEnvironment } from '../ecosystems/environment.js';
import { stampOf, toolchainStamps } from '../ecosystems/stamps.js';
import type { Trial } from '../ledger/evidence.js';
import { ageOf, filesBelow, readIfPresent, writeAtomically } from '../system/files.js';
import { hash } from '../system/hash.js';
import type { WorkspaceContext } from './context.js';
import { CACHE_LIFE_MS } from './shared-caches.js';

/** Raise this when a `Trial` changes its form, so that older results are not read. */
const FORMAT = 2;

/** Changes with anything that could change what these lists of commands do on the base. */
export async function hashConditions(build: WorkspaceContext, commands: string[][]): Promise<string> {
  const { services, repository, settings, secrets, clone } = build;
  const { allow, user, sandbox } = settings;
  const copied = allow.copies.flatMap((path) => [...filesBelow(join(repository.location, path))]);
  const conditions = [
    [FORMAT, services.home.root, await clone.readTreeId(repository.base), repository.subdir, commands],
    settings.testReports,
    toolchainStamps(user, commands.flat()),
    [commandEnvironment(user, { home: '', cache: '', project: '', programs: '' }), user.files, sandbox],
    [allow, secrets.variables, allow.paths.map(stampOf), copied.map(({ content }) => hash(content))],
  ];
  return hash(JSON.stringify(conditions));
}

/** The file for the results of these commands on the base. */
export async function resultsFile(build: WorkspaceContext, { setup, checks }: ProjectCommands): Promise<string> {
  const commands = [setup, checks].map((list) => list.map(({ command }) => command));
  const { results } = build.services.home.shared(build.repository.location);
  return join(results, `${await hashConditions(build, commands)}.json`);
}

export function recallTrial(file: string, commands: ProjectCommands): Trial | undefined {
  const text = ageOf(file) < CACHE_LIFE_MS && readIfPresent(file);
  return text ? { ...JSON.parse(text), commands, remembered: true } : undefined;
}

/**
 * Remembers a trial in which every command passed, and otherwise forgets an earlier pass. A failure may not last, and if it
 * were remembered it would excuse the same failure in later builds.
 */
export function rememberTrial(file: string, found: ProjectCommands, { setup, checks }: Trial): void {
  const allPassed = [...setup, ...checks].every(({ outcome }) => outcome === 'passed');
  if (!allPassed || checks.length === 0 || checks.length < found.checks.length) rmSync(file, { force: true });
  else {
    mkdirSync(dirname(file), { recursive: true });
    writeAtomically(file, JSON.stringify({ setup, checks }), undefined, true);
  }
}
