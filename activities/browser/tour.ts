import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { clip } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context.js';
import { findIn, foldersOf } from '../processes.js';
import { devServerFor } from '../workspace/checks/commands.js';
import { howItEnded, quote } from '../workspace/command.js';
import type { Workspace } from '../workspace/workspace.js';
import { findChromium, QUIET_FLAGS } from './chromium.js';
import type { Order, Scene, Tour } from './driver/messages.mjs';

const DRIVER = fileURLToPath(new URL('driver/main.mjs', import.meta.url));
const TIMEOUT_MS = 15 * 60_000;

const absent = (text: string): Tour => ({ sights: [], stop: { kind: 'absent', text } });

function browserOf({ settings: { spot, user } }: BuildContext): string | undefined {
  const named = spot?.browser;
  if (!named) return findChromium(user.path);
  return isAbsolute(named) ? findIn(['/'], named) : findIn(foldersOf(user.path), named);
}

/** Puts a commit's files in the workspace, and has the driver tour them. The server and the browser share one sandbox. */
export async function tourOf(workspace: Workspace, start: string, commit: string, scenes: Scene[]): Promise<Tour> {
  const { build } = workspace;
  const { spot = {}, sandbox, timeouts } = build.settings;
  const command = await devServerFor(build, commit);
  if (!command)
    return absent('the project has no dev server. Add a dev script, or name its command in the setting devServer.');
  const browser = browserOf(build);
  if (!browser)
    return absent(`there is no ${spot.browser ?? 'Chromium'} to run. Install it, or name it in the setting browser.`);

  const { resolve } = createRequire(import.meta.url);
  const order: Order = {
    ...{ command, browser, scenes, flags: QUIET_FLAGS, port: spot.devPort, signIn: spot.signIn },
    ...{ playwright: dirname(resolve('playwright-core/package.json')), axe: resolve('axe-core/axe.min.js') },
    ownNetwork: sandbox === 'auto' && process.platform === 'linux',
    startMs: timeouts.commandMs,
  };
  await workspace.git.restore(start, await build.clone.treeOf(commit));
  await workspace.put('.git/NIGHTYARD_TOUR', JSON.stringify(order));
  const readable = [
    dirname(DRIVER),
    order.playwright,
    order.axe,
    process.execPath,
    browser,
    dirname(realpathSync(browser)),
  ];
  const script = `exec ${[process.execPath, DRIVER, `${workspace.root}/.git/NIGHTYARD_TOUR`].map(quote).join(' ')}`;
  const ran = await workspace.run(script, { timeoutMs: TIMEOUT_MS, data: true, readable });
  try {
    return JSON.parse(ran.data.toString());
  } catch {
    return absent(`the browser could not be driven (${howItEnded(ran)}): ${clip(ran.output.trim(), 600)}`);
  }
}
