import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { findChromium, QUIET_FLAGS } from '../../activities/task/browser/chromium.js';

/** A page in real Chromium, which is closed with the world. */
export async function openPage(world, options = {}) {
  const executablePath = findChromium(process.env.PATH);
  if (!executablePath) throw new Error('The browser tests need Chromium on the PATH, as from: apt install chromium');
  const browser = await chromium.launch({ executablePath, args: QUIET_FLAGS });
  world.cleanups.push(() => browser.close());
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  return page;
}

/** What the page has against the rules of accessibility, and whether it is wider than its window. */
export async function faultsOf(page) {
  const violations = await page.evaluate(`${axe.source}; axe.run().then(({ violations }) => violations)`);
  const overflow = await page.evaluate('document.documentElement.scrollWidth - innerWidth');
  const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  return overflow > 0 ? [...faults, `${overflow} px too wide`] : faults;
}
