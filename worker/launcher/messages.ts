import type { GitOptions, GitResult } from '../../core/git/git.js';
import type { CommandResult, RunOptions } from '../../core/system/command.js';
import type { Command } from '../../core/system/spawn.js';

/** What the launcher process can run, with the arguments that can be sent to it. */
export type Job =
  | { kind: 'git'; args: string[]; options: Omit<GitOptions, 'signal' | 'runner'> }
  | {
      kind: 'command';
      command: Command;
      options: Omit<RunOptions, 'signal' | 'onOutput' | 'input'>;
      sendsOutput: boolean;
    };

export type LauncherRequest = { id: number } & (
  | Job
  | { kind: 'abort' }
  | { kind: 'end-input' }
  | { kind: 'input'; text: string }
);

export type LauncherReply = { id: number } & ({ result: GitResult | CommandResult } | { error: string });

/** A running command's next piece of output. All pieces arrive before the reply. */
export interface LauncherOutput {
  id: number;
  text: string;
}
