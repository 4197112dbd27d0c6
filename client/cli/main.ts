import { Command, CommanderError } from 'commander';
import { codeOf, messageOf } from '../../core/system/errors.js';
import { InputError, Nightyard } from '../index.js';
import { addBuildCommands } from './builds.js';
import { addDesignCommands } from './design.js';
import { addInitCommand } from './init.js';
import { addLearningCommands } from './learning.js';
import { addMcpCommand } from './mcp.js';
import { addMorningCommand } from './morning.js';
import { format, print, printProgress } from './output.js';
import { addQueueCommands } from './queue.js';
import { addSelfReviewCommands } from './self-review.js';
import { addServiceCommands } from './service.js';
import { addStackCommands } from './stack.js';
import { addTeamCommands } from './team.js';
import { addVerifyCommand } from './verify.js';

/** Commander would pass a mistyped subcommand to the default one, as an argument too many. */
function refuseUnknown(group: Command): void {
  const [word] = group.args;
  const names = group.commands.map((command) => command.name());
  if (word && !word.startsWith('-') && !names.includes(word))
    group.error(`error: unknown command '${word}'. Choose from ${names.join(', ')}.`);
}

export async function main(argv: string[], version: string): Promise<void> {
  // A reader such as `head` may close the pipe before we are done.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1));
  const yard = new Nightyard({ onProgress: printProgress });
  const program = new Command('nightyard')
    .description('From a goal, a git repository and a budget to a branch of verified commits.')
    .version(version)
    .option('--json', 'print one JSON document on stdout, with progress on stderr')
    .on('option:json', () => (format.json = true))
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  addInitCommand(program, yard);
  addVerifyCommand(program, yard);
  addBuildCommands(program, yard);
  addQueueCommands(program, yard);
  addMorningCommand(program, yard);
  addDesignCommands(program, yard);
  addLearningCommands(program, yard);
  addMcpCommand(program, yard);
  addSelfReviewCommands(program, yard);
  addStackCommands(program, yard);
  addServiceCommands(program, yard);
  addTeamCommands(program, yard);
  for (const group of program.commands) group.hook('preSubcommand', refuseUnknown);
  try {
    await program.parseAsync(argv, { from: 'user' });
  } catch (error) {
    // Commander has printed its own message, or the help that was asked for.
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (!(error instanceof CommanderError)) printProgress(`nightyard: ${messageOf(error)}`);
    print({ error: messageOf(error) }, () => '');
    process.exitCode = error instanceof InputError || error instanceof CommanderError ? 2 : 1;
  } finally {
    await yard.close();
  }
}
