import type { GitOptions, GitResult } from '../../core/git/git.js';
import type { Finished, Watch } from '../../core/system/command.js';
import type { Launch } from '../../core/system/spawn.js';

export interface Jobs {
  git: { args: string[]; options: Omit<GitOptions, 'signal'> };
  command: { launch: Launch; watch: Omit<Watch, 'signal' | 'onStart'> };
}

export interface Results {
  git: GitResult;
  command: Finished;
}

export type Request = { id: number } & ({ [K in keyof Jobs]: { kind: K } & Jobs[K] }[keyof Jobs] | { kind: 'abort' });

export type Reply = { id: number } & ({ result: Results[keyof Results] } | { error: string });
