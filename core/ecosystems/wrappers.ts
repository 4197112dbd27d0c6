import type { FoundCommand, ProjectCommands } from '../../workflows/schemas/commands.js';
import { mergeAll } from './index.js';

const PROGRAMS = mergeAll(({ commands }) => commands?.wrappers);
const WRAPPER = new RegExp(`(?<![\\w./-])(?:\\.\\.?/)+(${Object.keys(PROGRAMS).join('|')})(?![\\w.-])`, 'g');

/** A wrapper is named as a file here, and is not run. */
const isArgument = (before: string) => /\b(chmod|test|\[)\s[^;&|\n]*$/.test(before);

const unwrap = (found: FoundCommand): FoundCommand => ({
  ...found,
  command: found.command.replace(WRAPPER, (path, name: string, at: number) =>
    isArgument(found.command.slice(0, at)) ? path : (PROGRAMS[name] ?? path),
  ),
});

/**
 * A wrapper such as `./gradlew` downloads the version that the project pins, which may be out of reach. So commands that
 * use one are followed by the same commands with the installed program.
 */
export function withInstalledPrograms(found: ProjectCommands): ProjectCommands[] {
  const unwrapped = { ...found, setup: found.setup.map(unwrap), checks: found.checks.map(unwrap) };
  return JSON.stringify(unwrapped) === JSON.stringify(found) ? [found] : [found, unwrapped];
}
