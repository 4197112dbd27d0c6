import type { BuildContext } from '../../../core/context/build-context.js';
import { isInterface } from '../../../core/ecosystems/ui-paths.js';
import { type BrowserCheck, browserCheckKey, type Screenshot } from '../../../core/ledger/documents.js';
import { upgradeBrowserCheck } from '../../../core/ledger/legacy.js';
import { hash } from '../../../core/system/hash.js';
import { Workspace } from '../../../core/workspace/workspace.js';
import { workspaceNames } from '../../../workflows/schemas/ids.js';
import { count, truncate } from '../../../workflows/schemas/vocabulary.js';
import type { Activity } from '../../runtime/activity.js';
import { failGate } from '../gate-failure.js';
import { compare } from './compare.js';
import type { DriverResult, PageScenario } from './driver/messages.mjs';
import { planScenarios } from './scenarios.js';
import { staticFindings } from './static-checks.js';
import { visitPages } from './visit-pages.js';

const MAX_LINES = 25;

async function storeScreenshots(
  build: BuildContext,
  scenarios: PageScenario[],
  after: DriverResult,
  before: DriverResult,
) {
  const store = (jpeg: string) => build.write('image', `image/${hash(jpeg)}`, jpeg);
  const screenshots: Screenshot[] = [];
  for (const [index, { route, state }] of scenarios.entries()) {
    for (const { width, jpeg } of after.sights[index]?.shots ?? []) {
      const old = before.sights[index]?.shots.find((shot) => shot.width === width);
      screenshots.push({ route, state, width, after: await store(jpeg), before: old && (await store(old.jpeg)) });
    }
  }
  const placeOf = (shot: Screenshot) => scenarios.findIndex(({ route }) => route === shot.route);
  return screenshots.sort((a, b) => placeOf(a) - placeOf(b));
}

/** Visits the pages as they were before the task, once for all attempts. A contract's states did not exist then. */
async function visitBase(workspace: Workspace, start: string, checksFrom: string | null, scenarios: PageScenario[]) {
  const { build } = workspace;
  const plain = scenarios.filter(({ state }) => state === '');
  const key = `baseline/${hash(JSON.stringify([start, plain, build.record.headline.settings]))}`;
  const known = await build.ledger.content.get(build.id, 'result', key);
  if (known) return known as DriverResult;
  const result = await visitPages(workspace, start, checksFrom, plain);
  await build.write('result', key, result);
  return result;
}

/** Opens a candidate's pages, and the same pages from before its task, so that only new faults count against it. */
export const browserCheck: Activity<'spotCheck'> = async (build, input) => {
  const { step, task, attempt, start, checksFrom } = input;
  const { clone } = build;
  const workspace = new Workspace(build, workspaceNames.browserCheck(input.workspace));
  const { commit } = await build.read('candidate', input.candidate);
  const changed = (await clone.changes(start, commit)).filter(({ path }) => isInterface(path));
  const plan = planScenarios(changed, {
    files: await clone.list(commit, '', true),
    surfaces: (await build.read('spec', input.spec)).surfaces ?? [],
    routes: build.settings.spot?.routes ?? [],
  });
  const { scenarios } = plan;

  const after = await visitPages(workspace, commit, checksFrom, scenarios);
  const before = after.stop?.kind === 'absent' ? after : await visitBase(workspace, start, checksFrom, scenarios);
  const earlier = (await build.ledger.content.all(build.id, 'spot-check')).map(({ body }) => body);
  const { reason, problems, warnings, findings } = compare(plan, after, before, {
    serverFailedBefore: earlier.some(
      (each) => each.task === task && each.attempt < attempt && upgradeBrowserCheck(each).serverFailed,
    ),
    hasSignIn: build.settings.spot?.signIn !== undefined,
  });
  if (reason) {
    const found = (await staticFindings(clone, start, commit, changed)).map((text) => `Static checks: ${text}`);
    warnings.push(...(found.length > 0 ? found : ['Static checks: found nothing']));
    findings.push(...found);
  }
  const shown = (lines: string[]) => lines.slice(0, MAX_LINES).map((line) => truncate(build.mask(line), 1500));
  const check: BrowserCheck = {
    task,
    attempt,
    problems: shown(problems),
    warnings: shown(warnings),
    findings: shown(findings),
    serverFailed: problems.length > 0 && after.stop?.kind === 'server',
    outcome: problems.length > 0 ? 'failed' : reason ? 'skipped' : 'passed',
    ...(reason && { reason: shown([reason])[0] }),
    screenshots: await storeScreenshots(build, scenarios, after, before),
  };
  await build.write('spot-check', browserCheckKey(input.candidate), check);
  const summary = `A browser found ${count(problems.length, 'problem')} in the pages:`;
  if (check.outcome === 'failed') return failGate(build, input, [summary, ...check.problems].join('\n- '));
  await build.log(step, {
    kind: 'spot-check',
    text: `Browser check ${attempt} ${check.reason ? `was skipped: ${check.reason}` : 'passed.'}`,
    task,
  });
  return { kind: 'seen' };
};
