import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildContext } from '../../../core/context/build-context.js';
import { describeExit, quote } from '../../../core/system/command.js';
import { findIn, foldersOf } from '../../../core/system/find-program.js';
import type { Workspace } from '../../../core/workspace/workspace.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { findDevServer } from '../../checks/commands.js';
import { ensureSetupAt } from '../../checks/setup.js';
import { browserFolder, findChromium, QUIET_FLAGS } from './chromium.js';
import type { DriverRequest, DriverResult, PageScenario } from './driver/messages.mjs';

const DRIVER = fileURLToPath(new URL('driver/main.mjs', import.meta.url));
/** This is only a backstop, since the driver has shorter deadlines of its own. */
const TIMEOUT_MS = 60 * 60_000;

const absent = (text: string): DriverResult => ({ sights: [], stop: { kind: 'absent', text } });

function findBrowser({ settings: { spot, user } }: BuildContext): string | undefined {
  const named = spot?.browser;
  if (!named) return findChromium(user.path);
  return isAbsolute(named) ? findIn(['/'], named) : findIn(foldersOf(user.path), named);
}

/** Runs the driver on a commit. The workspace is new, so that no build output or data is left from another commit. */
export async function visitPages(
  workspace: Workspace,
  commit: string,
  checksFrom: string | null,
  scenarios: PageScenario[],
): Promise<DriverResult> {
  const { build } = workspace;
  const { spot = {}, sandbox, timeouts } = build.settings;
  const command = await findDevServer(build, commit);
  if (!command)
    return absent('the project has no dev server. Add a dev script, or name its command in the setting devServer.');
  const browser = findBrowser(build);
  if (!browser)
    return absent(`there is no ${spot.browser ?? 'Chromium'} to run. Install it, or name it in the setting browser.`);

  const { resolve } = createRequire(import.meta.url);
  const request: DriverRequest = {
    command,
    browser,
    scenarios,
    flags: QUIET_FLAGS,
    port: spot.devPort,
    signIn: spot.signIn,
    playwright: dirname(resolve('playwright-core/package.json')),
    axe: resolve('axe-core/axe.min.js'),
    ownNetwork: sandbox === 'auto' && process.platform === 'linux',
    startMs: timeouts.commandMs,
  };
  await workspace.create(commit);
  await ensureSetupAt(workspace, commit, checksFrom);
  workspace.put('.git/NIGHTYARD_BROWSER_REQUEST', JSON.stringify(request));
  const programs = [process.execPath, browser, browserFolder(realpathSync(browser))];
  const readable = [dirname(DRIVER), request.playwright, request.axe, ...programs];
  const script = `exec ${[process.execPath, DRIVER, `${workspace.root}/.git/NIGHTYARD_BROWSER_REQUEST`].map(quote).join(' ')}`;
  const ran = await workspace.run(script, { timeoutMs: TIMEOUT_MS, data: true, readable, opensBrowser: true });
  await workspace.remove();
  try {
    return build.maskIn(JSON.parse(ran.data.toString()));
  } catch {
    return absent(`the browser could not be driven (${describeExit(ran)}): ${truncate(ran.output.trim(), 600)}`);
  }
}
