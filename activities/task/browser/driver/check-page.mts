import { setTimeout as sleep } from 'node:timers/promises';
import type { AxeResults } from 'axe-core';
import type { Page } from 'playwright-core';
import type { PageReport, PageScenario } from './messages.mjs';
import { intercept, isInterception, play } from './steps.mjs';

export const VIEWPORTS = [
  { width: 1280, height: 800 },
  { width: 375, height: 740 },
] as const;

const LOAD_MS = 60_000;
const SETTLE_MS = 5000;
const BLANK_MS = 8000;
const SIGN_IN = /(^|\/)(log-?in|sign[-_]?in|auth)\b/i;

export const isLocal = (url: string): boolean =>
  /^(https?|wss?):\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]|^(data|blob|about):/.test(url);

/** What a page does while it is open. */
interface PageEvents {
  errors: string[];
  requests: string[];
  unreachedHosts: string[];
  /** Code or data that it needs is on a host that the check does not reach. */
  isCutOff: boolean;
  wasRefused: boolean;
}

function watch(page: Page, origin: string): PageEvents {
  const events: PageEvents = { errors: [], requests: [], unreachedHosts: [], isCutOff: false, wasRefused: false };
  const short = (text: string) => text.replaceAll(origin, '').slice(0, 500);
  page.on('pageerror', ({ stack, message }) =>
    events.errors.push(`Uncaught error: ${short((stack || message).split('\n').slice(0, 2).join('\n'))}`),
  );
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      events.requests.push(`Console error: ${short(message.text())}`);
  });
  page.on('response', (response) => {
    events.wasRefused ||= response.status() === 401;
    // A browser asks for an icon whether or not the page names one.
    if (response.status() >= 400 && !response.url().endsWith('/favicon.ico'))
      events.requests.push(`${response.request().method()} ${short(response.url())} answered ${response.status()}.`);
  });
  page.on('requestfailed', (request) => {
    const cause = request.failure()?.errorText ?? '';
    if (!isLocal(request.url())) {
      events.unreachedHosts.push(new URL(request.url()).host);
      events.isCutOff ||= ['script', 'fetch', 'xhr'].includes(request.resourceType());
    } else if (!cause.includes('ERR_ABORTED'))
      events.requests.push(`The request for ${short(request.url())} failed: ${cause}`);
  });
  page.on('dialog', (dialog) => dialog.accept().catch(() => {}));
  return events;
}

/** Text that is still fading in would fail for its contrast. */
const FINISH_ANIMATIONS = 'document.getAnimations().forEach((each) => { try { each.finish() } catch {} })';
const IS_BLANK = `!document.body?.innerText.trim() && !document.querySelector('img, svg, canvas, video, iframe, input')`;

async function examine(page: Page, { faults, remarks, shots }: PageReport, axe: string): Promise<void> {
  await page.evaluate(FINISH_ANIMATIONS);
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
    const jpeg = await page.screenshot({ type: 'jpeg', quality: 70, animations: 'disabled', timeout: LOAD_MS });
    shots.push({ width, jpeg: jpeg.toString('base64') });
  }
}

export const settle = (page: Page) => page.waitForLoadState('networkidle', { timeout: SETTLE_MS }).catch(() => {});

export const emptyReport = (more?: Partial<PageReport>): PageReport => ({
  faults: [],
  remarks: [],
  shots: [],
  ...more,
});

/** Opens a route, brings it into the scenario's state, and says what is wrong with it. */
export async function checkPage(page: Page, origin: string, axe: string, scenario: PageScenario): Promise<PageReport> {
  const { route, state, steps, expect } = scenario;
  const events = watch(page, origin);
  const first = steps.findIndex((step) => !isInterception(step));
  const early = first < 0 ? steps : steps.slice(0, first);
  for (const step of early) await intercept(page, step);
  const status =
    (await page.goto(origin + route, { timeout: LOAD_MS, waitUntil: 'domcontentloaded' }))?.status() ?? 200;
  await settle(page);
  const isSignIn = SIGN_IN.test(route);
  const asksHere = events.wasRefused && (await page.locator('input[type=password]').count()) > 0;
  if (status === 401 || status === 403 || (!isSignIn && (asksHere || SIGN_IN.test(page.url().replace(origin, '')))))
    return emptyReport({ unseen: 'locked' });
  if (status === 404) return emptyReport({ unseen: 'missing' });

  const report = emptyReport({ unreachedHosts: events.unreachedHosts });
  let isBlank = state === '';
  for (const deadline = Date.now() + BLANK_MS; isBlank && Date.now() < deadline; await sleep(isBlank ? 200 : 0))
    isBlank = await page.evaluate(IS_BLANK);
  const unmet = isBlank ? 'The page is blank.' : await play(page, steps.slice(early.length), expect);
  await examine(page, report, axe);
  // An error state is reached by making something fail, and the page may well log that.
  const isProvoked = state === 'error' || steps.some((step) => step.do === 'fail');
  const faults = [...events.errors, ...(isProvoked ? [] : events.requests), ...(unmet ? [unmet] : [])];
  if (events.isCutOff) report.remarks.push(...faults.map((fault) => `Perhaps for that reason: ${fault}`));
  else report.faults.unshift(...faults);
  return { ...report, ...((isBlank || status >= 500) && { unseen: 'broken' }) };
}
