import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import type { SignIn } from '../../../../core/config/settings.js';
import type { DriverRequest, DriverResult, PageReport } from './messages.mjs';
import { NoServer, startServer } from './server.mjs';
import { emptyReport, isLocal, look, settle, VIEWPORTS } from './sight.mjs';
import { errorLine, play } from './steps.mjs';

// Starts the dev server and a browser, plays the scenes of the order whose file it is given, and prints the tour.

const STEP_MS = 15_000;

const SCENE_MS = 120_000;
const VARIABLE = /\$\{(\w+)\}/g;

type Session = Awaited<ReturnType<BrowserContext['storageState']>> | undefined;

/** Each page has storage of its own, so that no state is left from another. One that hangs is given up. */
async function withPage<T>(browser: Browser, storageState: Session, work: (page: Page) => Promise<T>): Promise<T> {
  const context = await browser.newContext({ viewport: VIEWPORTS[0], serviceWorkers: 'block', storageState });
  context.setDefaultTimeout(STEP_MS);
  await context.route(
    (url) => !isLocal(url.href),
    (route) => route.abort(),
  );
  const hung = sleep(SCENE_MS).then(() => Promise.reject(new Error(`it did not respond for ${SCENE_MS / 1000} s`)));
  return Promise.race([work(await context.newPage()), hung]).finally(() => context.close());
}

/** A value may name a variable that `--allow` passes, so that no password need be in the settings. */
async function signIn(page: Page, origin: string, { route, steps, expect }: SignIn): Promise<Session> {
  const fill = (_: string, name: string) => {
    if (!process.env[name]) throw new Error(`Add --allow ${name}.`);
    return process.env[name];
  };
  const filled = steps.map((step) => ({ ...step, value: step.value?.replace(VARIABLE, fill) }));
  await page.goto(origin + route, { timeout: 4 * STEP_MS });
  await settle(page);
  const fault = await play(page, filled, expect);
  if (fault) throw new Error(fault);
  if (!expect) await page.waitForURL((url) => url.href !== origin + route);
  return page.context().storageState({ indexedDB: true });
}

async function tour(order: DriverRequest): Promise<DriverResult> {
  const { chromium }: typeof import('playwright-core') = createRequire(import.meta.url)(order.playwright);
  const { signIn: fixture, scenes } = order;
  const origin = await startServer(order);
  const browser = await chromium.launch({ executablePath: order.browser, args: [...order.flags, '--no-proxy-server'] });
  let session: Session;
  try {
    const enter = async () => fixture && withPage(browser, undefined, (page) => signIn(page, origin, fixture));
    session = await enter().catch(enter);
  } catch (error) {
    return { sights: [], stop: { kind: 'sign-in', text: `the sign-in did not work. ${errorLine(error)}` } };
  }

  const axe = readFileSync(order.axe, 'utf8');
  const sights: PageReport[] = [];
  for (const scene of scenes) {
    const storage = scene.route === fixture?.route ? undefined : session;
    const see = () =>
      withPage(browser, storage, (page) => look(page, origin, axe, scene)).catch((error) =>
        emptyReport({ faults: [`The page could not be examined: ${errorLine(error)}`], unseen: 'broken' }),
      );
    if (sights[scenes.findIndex(({ route }) => route === scene.route)]?.unseen) {
      sights.push(emptyReport());
      continue;
    }
    // A dev server compiles a page at its first load, and often fails a request or reloads on the way.
    const sight = await see();
    const isCold =
      scene.state === '' &&
      (sight.unseen === 'broken' || sight.faults.some((fault) => /answered 50\d|failed|Failed to/.test(fault)));
    sights.push(isCold ? await see() : sight);
  }
  return { sights };
}

const result = await tour(JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'))).catch(
  (error: unknown): DriverResult => ({
    sights: [],
    stop:
      error instanceof NoServer
        ? { kind: 'server', text: error.message }
        : { kind: 'absent', text: `the browser could not be used: ${errorLine(error)}` },
  }),
);
process.stdout.write(JSON.stringify(result), () => process.exit(0));
