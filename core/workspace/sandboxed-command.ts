import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { CommandResult } from '../system/command.js';
import { describeLimit } from '../system/limits.js';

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
  /** The port of a server of ours on the host's loopback, which this command alone may reach. */
  serverPort?: number;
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
  /** Makes the command a shell that reads this. See `Shell`, which the next three options are for as well. */
  input?: Readable;
  /** Stops the command in place of the build's signal, so that it can outlast the step that starts it. */
  signal?: AbortSignal;
  pidFile?: string;
  /** Is given the set to which hosts are added as they are refused. */
  onRefused?: (hosts: Set<string>) => void;
}

export type SandboxedResult = CommandResult & { refusedHosts: string[] };

/** A command's output as plain text with secrets masked, followed by the limit that stopped it if one did. */
export const toPlainOutput = (
  { output, passedLimit }: Pick<CommandResult, 'output' | 'passedLimit'>,
  mask: (text: string) => string,
): string => mask(stripVTControlCharacters(output)) + (passedLimit ? `\n[${describeLimit(passedLimit)}]` : '');
