import type { Locator, Page } from 'playwright-core';
import type { BrowserStep } from '../../../../workflows/schemas/surface.js';

export const errorLine = (error: unknown): string =>
  `${error instanceof Error ? error.message : error}`.split('\n')[0] ?? '';

/** A control by that very name comes before a heading that only holds the word. */
async function find(page: Page, target: string): Promise<Locator> {
  if (target.startsWith('css=')) return page.locator(target).first();
  const ways = [true, false]
    .flatMap((exact) => [
      ...(['button', 'link'] as const).map((role) => page.getByRole(role, { name: target, exact })),
      page.getByLabel(target, { exact }),
      page.getByPlaceholder(target, { exact }),
      page.getByText(target, { exact }),
    ])
    .map((way) => way.filter({ visible: true }));
  const any = ways.reduce((all, way) => all.or(way)).first();
  await any.waitFor();
  for (const way of ways) if ((await way.count()) > 0) return way.first();
  return any;
}

async function act(page: Page, { do: action, target, value = '' }: BrowserStep): Promise<void> {
  const element = await find(page, target);
  if (action === 'fill' && (await element.and(page.locator('select')).count()) > 0) await element.selectOption(value);
  else if (action === 'fill' || action === 'press') await element[action](value);
  else if (action === 'click' || action === 'hover' || action === 'focus') await element[action]();
}

/** Fails or holds the requests that a step names. Done before the page loads, if no other kind of step comes first. */
export async function intercept(page: Page, { do: action, target }: BrowserStep): Promise<void> {
  await page.route(
    (url) => url.href.includes(target),
    (route) => {
      if (route.request().isNavigationRequest()) return route.fallback();
      return action === 'fail' ? route.fulfill({ status: 500, json: { error: 'It failed.' } }) : undefined;
    },
  );
}

export const isInterception = ({ do: action }: BrowserStep): boolean => action === 'fail' || action === 'stall';

/** Plays steps, and waits for the text. Returns what went wrong, if anything did. */
export async function play(page: Page, steps: BrowserStep[], expect: string | undefined): Promise<string | undefined> {
  for (const step of steps) {
    try {
      await (isInterception(step) ? intercept : act)(page, step);
    } catch (error) {
      return `Could not ${step.do} "${step.target}": ${errorLine(error)}`;
    }
  }
  const shown = expect ? page.getByText(expect).filter({ visible: true }).first().waitFor() : undefined;
  return shown?.then(
    () => undefined,
    () => `The text "${expect}" did not appear.`,
  );
}
