import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { BrowserContext } from 'playwright-core';
import type { SignIn } from '../../settings.js';
import type { Order, Tour } from './messages.mjs';
import { NoServer, startServer } from './server.mjs';
import { isLocal, look, VIEWPORTS } from './sight.mjs';
import { firstLine, play } from './steps.mjs';

// Starts the dev server and a browser, plays the scenes of the order whose file it is given, and prints the tour.

const STEP_MS = 15_000;

/** A value may name a variable that `--allow` passes, so that no password need be in the settings. */
async function signIn(
  context: BrowserContext,
  origin: string,
  { route, steps, expect }: SignIn,
): Promise<string | undefined> {
  const unset = steps
    .flatMap(({ value = '' }) => [...value.matchAll(/\$\{(\w+)\}/g)])
    .find(([, name = '']) => !process.env[name]);
  if (unset) return `Add --allow ${unset[1]}.`;
  const filled = steps.map((step) => ({
    ...step,
    value: step.value?.replace(/\$\{(\w+)\}/g, (_, name) => process.env[name] ?? ''),
  }));
  const page = await context.newPage();
  try {
    await page.goto(origin + route, { timeout: 4 * STEP_MS });
    const fault = await play(page, filled, expect);
    if (!fault && !expect) await page.waitForURL((url) => url.href !== origin + route);
    return fault;
  } catch (error) {
    return firstLine(error);
  } finally {
    await page.close();
  }
}

async function tour(order: Order): Promise<Tour> {
  const { chromium }: typeof import('playwright-core') = createRequire(import.meta.url)(order.playwright);
  const origin = await startServer(order);
  const browser = await chromium.launch({ executablePath: order.browser, args: [...order.flags, '--no-proxy-server'] });
  try {
    const context = await browser.newContext({ viewport: VIEWPORTS[0], serviceWorkers: 'block' });
    context.setDefaultTimeout(STEP_MS);
    await context.route(
      (url) => !isLocal(url.href),
      (route) => route.abort(),
    );
    const refused = order.signIn && (await signIn(context, origin, order.signIn));
    if (refused) return { sights: [], stop: { kind: 'sign-in', text: `the sign-in did not work. ${refused}` } };
    const axe = readFileSync(order.axe, 'utf8');
    const sights: Tour['sights'] = [];
    for (const scene of order.scenes) sights.push(await look(context, origin, axe, scene));
    return { sights };
  } finally {
    await browser.close();
  }
}

const result = await tour(JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'))).catch(
  (error: unknown): Tour => ({
    sights: [],
    stop:
      error instanceof NoServer
        ? { kind: 'server', text: error.message }
        : { kind: 'absent', text: `the browser did not start: ${firstLine(error)}` },
  }),
);
process.stdout.write(JSON.stringify(result), () => process.exit(0));
