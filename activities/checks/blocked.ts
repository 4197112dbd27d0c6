import type { BuildContext } from '../../core/context/build-context.js';
import { findObstacleLine } from '../../core/ecosystems/could-not-run.js';
import type { CommandRun } from '../../core/ledger/evidence.js';
import { BlockedError } from '../../core/system/errors.js';
import { adviseOn, type Failure } from '../../core/workspace/advice.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';

/** The text of a card about a command: what happened, the end of its output, and what to do. */
export function commandBlocked(
  what: string,
  { exitCode, output, passedLimit }: Failure,
  advice: string[],
): BlockedError {
  // The last line of a stopped command's output is our note on the limit, which the advice gives too.
  const lines = output
    .trim()
    .split('\n')
    .slice(0, passedLimit ? -1 : undefined);
  const tail = lines.slice(-12).map((line) => truncate(line, 200));
  // Maven and Gradle go on for many lines after they have named the cause.
  const cause = findObstacleLine(output);
  if (cause && !lines.slice(-12).includes(cause)) tail.unshift(truncate(cause, 500), '…');
  return new BlockedError([`${what} (exit code ${exitCode ?? 'none'}):`, ...tail, advice.join(' ')].join('\n'));
}

export const FIX_SETUP = 'Fix the cause, or name another setup with --setup.';

export const setupBlocked = async (build: BuildContext, run: CommandRun): Promise<BlockedError> =>
  commandBlocked(`The setup \`${run.command}\` failed`, run, [...(await adviseOn(build, run)), FIX_SETUP]);

export const hookBlocked = async (build: BuildContext, run: Failure): Promise<BlockedError> =>
  commandBlocked("The repository's commit hooks cannot run in the sandbox", run, [
    ...(await adviseOn(build, run)),
    'Put what they lack on the PATH, or --allow it, then retry.',
  ]);
