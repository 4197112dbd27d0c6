import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, BrowserContext, Page } from 'playwright-core';
import type { SignIn } from '../../../../core/config/settings.js';
import { checkPage, emptyReport, isLocal, settle, VIEWPORTS } from './check-page.mjs';
import type { DriverRequest, DriverResult, PageReport } from './messages.mjs';
import { NoServer, startServer } from './server.mjs';
import { errorLine, play } from './steps.mjs';

// Reads a request from the given file, starts the dev server and a browser, runs the scenarios and prints the result.

const STEP_MS = 15_000;

const SCENARIO_MS = 120_000;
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
  const hung = sleep(SCENARIO_MS).then(() =>
    Promise.reject(new Error(`it did not respond for ${SCENARIO_MS / 1000} s`)),
  );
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

async function runScenarios(request: DriverRequest): Promise<DriverResult> {
  const { chromium }: typeof import('playwright-core') = createRequire(import.meta.url)(request.playwright);
  const { signIn: login, scenarios } = request;
  const origin = await startServer(request);
  const browser = await chromium.launch({
    executablePath: request.browser,
    args: [...request.flags, '--no-proxy-server'],
  });
  let session: Session;
  try {
    const enter = async () => login && withPage(browser, undefined, (page) => signIn(page, origin, login));
    session = await enter().catch(enter);
  } catch (error) {
    return { sights: [], stop: { kind: 'sign-in', text: `the sign-in did not work. ${errorLine(error)}` } };
  }

  const axe = readFileSync(request.axe, 'utf8');
  const reports: PageReport[] = [];
  for (const scenario of scenarios) {
    const storage = scenario.route === login?.route ? undefined : session;
    const visit = () =>
      withPage(browser, storage, (page) => checkPage(page, origin, axe, scenario)).catch((error) =>
        emptyReport({ faults: [`The page could not be examined: ${errorLine(error)}`], unseen: 'broken' }),
      );
    if (reports[scenarios.findIndex(({ route }) => route === scenario.route)]?.unseen) {
      reports.push(emptyReport());
      continue;
    }
    // A dev server compiles a page at its first load, and often fails a request or reloads on the way.
    const report = await visit();
    const isCold =
      scenario.state === '' &&
      (report.unseen === 'broken' || report.faults.some((fault) => /answered 50\d|failed|Failed to/.test(fault)));
    reports.push(isCold ? await visit() : report);
  }
  return { sights: reports };
}

const result = await runScenarios(JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'))).catch(
  (error: unknown): DriverResult => ({
    sights: [],
    stop:
      error instanceof NoServer
        ? { kind: 'server', text: error.message }
        : { kind: 'absent', text: `the browser could not be used: ${errorLine(error)}` },
  }),
);
process.stdout.write(JSON.stringify(result), () => process.exit(0));
