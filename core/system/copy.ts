import { mkdirSync } from 'node:fs';
import type { runCommand } from './command.js';
import { namesIn } from './files.js';

const TIMEOUT_MS = 30 * 60_000;

/** Where the file system can, a copy takes no time and no space until one side is written. */
const flagsFor = (link: boolean) => (process.platform === 'darwin' ? '-c' : link ? '--link' : '--reflink=auto');

/**
 * Copies what is in a folder, if it exists, into another. Times and links stay as they are. The two sides share no
 * file, unless `link` says that neither will be written. Returns false if the copy is incomplete.
 */
export async function copyContents(
  from: string,
  to: string,
  { run, signal, link }: { run: typeof runCommand; signal: AbortSignal; link: boolean },
): Promise<boolean> {
  mkdirSync(to, { recursive: true });
  if (namesIn(from).length === 0) return true;
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  const command = { program: 'cp', args: ['-a', flagsFor(link), `${from}/.`, to], cwd: '/', env };
  return (await run(command, { timeoutMs: TIMEOUT_MS, signal })).exitCode === 0;
}
