import type { CommandResult } from '../system/command.js';

export interface SandboxedRunOptions {
  timeoutMs: number;
  cwd?: string;
  network?: boolean;
  readOnly?: boolean;
  data?: boolean;
  /** Programs and files of ours that this command needs to see. */
  readable?: string[];
  /** Folders of ours in which this command may write. */
  writable?: string[];
  /** See `SandboxSpec`. */
  opensBrowser?: boolean;
  /** Returns this command's variables, given those that every command has. */
  changeVariables?: (usual: Record<string, string>) => Record<string, string>;
  /** See `RunOptions`. The whole output is not masked. */
  wholeOutputBytes?: number;
  /** It is likely to be followed by another with the same options. */
  again?: boolean;
  /** Is given the output while the command runs. Unlike the result's, it is not masked: see `OutputMasker`. */
  onOutput?: (unmasked: string) => void;
}

export type SandboxedResult = CommandResult & { refusedHosts: string[] };
