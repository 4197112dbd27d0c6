import type { AxeResults } from 'axe-core';
import type { BrowserContext, Page } from 'playwright-core';
import type { Scene, Sight } from './messages.mjs';
import { firstLine, intercept, isInterception, play } from './steps.mjs';

export const VIEWPORTS = [
  { width: 1280, height: 800 },
  { width: 375, height: 740 },
] as const;

const LOAD_MS = 60_000;
const SETTLE_MS = 3000;
const SIGN_IN = /(^|\/)(log-?in|sign[-_]?in|auth)\b/i;

export const isLocal = (url: string): boolean =>
  /^(https?|wss?):\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]|^(data|blob|about):/.test(url);

function watch(page: Page, { faults, remarks }: Sight, origin: string, { state }: Scene): void {
  const short = (text: string) => text.replaceAll(origin, '').slice(0, 500);
  // An error state is reached by making something fail. A browser asks for an icon whether or not the page names one.
  const counts = (url: string) => state !== 'error' && isLocal(url) && !url.endsWith('/favicon.ico');
  page.on('pageerror', (error) =>
    faults.push(`Uncaught error: ${short((error.stack || error.message).split('\n').slice(0, 2).join('\n'))}`),
  );
  page.on('console', (message) => {
    const isEcho = message.text().startsWith('Failed to load resource');
    if (message.type() === 'error' && !isEcho && state !== 'error')
      faults.push(`Console error: ${short(message.text())}`);
  });
  page.on('response', (response) => {
    if (response.status() >= 400 && counts(response.url()))
      faults.push(`${response.request().method()} ${short(response.url())} answered ${response.status()}.`);
  });
  page.on('requestfailed', (request) => {
    const cause = request.failure()?.errorText ?? '';
    if (!isLocal(request.url()))
      remarks.push(`It asks ${new URL(request.url()).host}, which the check does not reach.`);
    else if (counts(request.url()) && !cause.includes('ERR_ABORTED'))
      faults.push(`The request for ${short(request.url())} failed: ${cause}`);
  });
}

/** Text that is still fading in would fail for its contrast. */
const FINISH_ANIMATIONS = 'document.getAnimations().forEach((each) => { try { each.finish() } catch {} })';
const IS_BLANK = `!document.body?.innerText.trim() && !document.querySelector('img, svg, canvas, video, iframe, input')`;

async function examine(page: Page, { faults, remarks, shots }: Sight, axe: string, { state }: Scene): Promise<void> {
  await page.evaluate(FINISH_ANIMATIONS);
  if (state === '' && (await page.evaluate(IS_BLANK))) faults.push('The page is blank.');
  await page.evaluate(axe);
  const { violations } = await page.evaluate<AxeResults>(`axe.run({ resultTypes: ['violations'], preload: false })`);
  for (const { impact, help, nodes } of violations) {
    if (impact !== 'serious' && impact !== 'critical') continue;
    for (const { target, failureSummary = '' } of nodes.slice(0, 5))
      faults.push(
        `Accessibility: ${help}, at ${target.join(' ')}\n${failureSummary.replace(/\s+/g, ' ').slice(0, 300)}`,
      );
  }
  for (const viewport of VIEWPORTS) {
    await page.setViewportSize(viewport);
    const { width } = viewport;
    if (await page.evaluate('document.documentElement.scrollWidth > innerWidth + 1'))
      remarks.push(`It scrolls sideways at ${width} px.`);
    shots.push({
      width,
      jpeg: (await page.screenshot({ type: 'jpeg', quality: 70, animations: 'disabled', timeout: LOAD_MS })).toString(
        'base64',
      ),
    });
  }
}

/** Opens a route in a fresh page, brings it into the scene's state, and says what is wrong with it. */
export async function look(context: BrowserContext, origin: string, axe: string, scene: Scene): Promise<Sight> {
  const sight: Sight = { faults: [], remarks: [], shots: [] };
  const page = await context.newPage();
  const first = scene.steps.findIndex((step) => !isInterception(step));
  const early = first < 0 ? scene.steps : scene.steps.slice(0, first);
  const settle = () => page.waitForLoadState('networkidle', { timeout: SETTLE_MS }).catch(() => {});
  try {
    watch(page, sight, origin, scene);
    page.on('dialog', (dialog) => dialog.accept().catch(() => {}));
    for (const step of early) await intercept(page, step);
    const status =
      (await page.goto(origin + scene.route, { timeout: LOAD_MS, waitUntil: 'domcontentloaded' }))?.status() ?? 200;
    await settle();
    const wasSentAway = SIGN_IN.test(page.url().replace(origin, '')) && !SIGN_IN.test(scene.route);
    if (status === 401 || status === 403 || wasSentAway)
      return { faults: [], remarks: [], shots: [], unseen: 'locked' };
    if (status === 404) return { faults: [], remarks: [], shots: [], unseen: 'missing' };

    const fault = await play(page, scene.steps.slice(early.length), scene.expect);
    if (fault) sight.faults.push(fault);
    await examine(page, sight, axe, scene);
  } catch (error) {
    sight.faults.push(`The page could not be examined: ${firstLine(error)}`);
  } finally {
    page.removeAllListeners();
    await page.close();
  }
  return sight;
}
