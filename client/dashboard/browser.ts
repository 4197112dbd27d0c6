import { spawn } from 'node:child_process';
import { delimiter } from 'node:path';
import { findIn, foldersOf } from '../../core/system/find-program.js';
import type { Environment } from '../../worker/installation.js';

/** `$BROWSER` lists commands, in which `%s` stands for the link. */
function openers(env: Environment): string[][] {
  const chosen = (env.BROWSER ?? '').split(delimiter).filter((command) => command.trim());
  const hasDesktop = env.DISPLAY || env.WAYLAND_DISPLAY;
  // Without a desktop, xdg-open would start a text browser that nobody sees.
  const usual = process.platform === 'darwin' ? ['open'] : ['wslview', ...(hasDesktop ? ['xdg-open'] : [])];
  return [...chosen.flatMap((command) => [[command], command.trim().split(/\s+/)]), ...usual.map((name) => [name])];
}

/** Opens a link in the user's browser, and says whether there was one to try. The caller prints the link either way. */
export function openInBrowser(link: string, env: Environment): boolean {
  for (const [name = '', ...args] of openers(env)) {
    const program = findIn(name.startsWith('/') ? ['/'] : foldersOf(env.PATH), name);
    if (!program) continue;
    const filled = args.some((arg) => arg.includes('%s'))
      ? args.map((arg) => arg.replace('%s', link))
      : [...args, link];
    spawn(program, filled, { env, detached: true, stdio: 'ignore' })
      .on('error', () => {})
      .unref();
    return true;
  }
  return false;
}
