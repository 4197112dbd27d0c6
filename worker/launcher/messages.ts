import type { GitOptions, GitResult } from '../../core/git/git.js';
import type { CommandResult, RunOptions } from '../../core/system/command.js';
import type { Command } from '../../core/system/spawn.js';

export interface Jobs {
  git: { args: string[]; options: Omit<GitOptions, 'signal' | 'runner'> };
  command: { launch: Command; watch: Omit<RunOptions, 'signal'> };
}

export interface Results {
  git: GitResult;
  command: CommandResult;
}

export type LauncherRequest = { id: number } & (
  | { [K in keyof Jobs]: { kind: K } & Jobs[K] }[keyof Jobs]
  | { kind: 'abort' }
);

export type LauncherReply = { id: number } & ({ result: Results[keyof Results] } | { error: string });
