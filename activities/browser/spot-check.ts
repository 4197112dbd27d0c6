import type { HostActivities } from '../../workflows/ports.js';
import { clip, count } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../activity.js';
import { type BuildContext, digestOf } from '../context.js';
import type { Screenshot, SpotCheck } from '../ledger/documents.js';
import { refuse } from '../task/refusal.js';
import { spotCheckKey } from '../ui/parts.js';
import { isInterface } from '../ui/paths.js';
import { Workspace } from '../workspace/workspace.js';
import { compare } from './compare.js';
import type { Scene, Tour } from './driver/messages.mjs';
import { scenesFor } from './scenes.js';
import { staticFindings } from './static-checks.js';
import { tourOf } from './tour.js';

const MAX_LINES = 25;

async function screenshotsOf(build: BuildContext, scenes: Scene[], after: Tour, before: Tour): Promise<Screenshot[]> {
  const keep = (jpeg: string) => build.write('image', `image/${digestOf(jpeg)}`, jpeg);
  const screenshots: Screenshot[] = [];
  for (const [index, { route, state }] of scenes.entries()) {
    for (const { width, jpeg } of after.sights[index]?.shots ?? []) {
      const old = before.sights[index]?.shots.find((shot) => shot.width === width);
      screenshots.push({ route, state, width, after: await keep(jpeg), before: old && (await keep(old.jpeg)) });
    }
  }
  return screenshots;
}

/** Tours a candidate's pages, and the same pages where its task began, so that only what is new counts against it. */
export const spotCheck: Activity<HostActivities['spotCheck']> = async (build, input) => {
  const { step, task, attempt, start } = input;
  const { clone } = build;
  const workspace = new Workspace(build, input.workspace);
  const { commit } = await build.read('candidate', input.candidate);
  const changed = (await clone.changes(start, commit)).filter(({ path }) => isInterface(path));
  const scenes = scenesFor(changed, {
    files: await clone.list(commit, '', true),
    surfaces: (await build.read('spec', input.spec)).surfaces ?? [],
    routes: build.settings.spot?.routes ?? [],
  });

  const after = await tourOf(workspace, start, commit, scenes);
  // The states of a contract are this task's to bring, so the start is seen only as it loads.
  const plain = scenes.filter(({ state }) => state === '');
  const before = after.stop?.kind === 'absent' ? after : await tourOf(workspace, start, start, plain);
  if (before !== after) await workspace.git.restore(start, await clone.treeOf(commit));

  const { reason, problems, warnings } = compare(scenes, after, before);
  if (reason) {
    const found = await staticFindings(clone, start, commit, changed);
    warnings.push(...(found.length > 0 ? found : ['found nothing']).map((finding) => `Static checks: ${finding}`));
  }
  const shown = (lines: string[]) => lines.slice(0, MAX_LINES).map((line) => clip(build.mask(line), 1500));
  const check: SpotCheck = {
    ...{ task, attempt, problems: shown(problems), warnings: shown(warnings) },
    outcome: problems.length > 0 ? 'failed' : reason ? 'skipped' : 'passed',
    ...(reason && { reason: shown([reason])[0] }),
    screenshots: await screenshotsOf(build, scenes, after, before),
  };
  await build.write('spot-check', spotCheckKey(input.candidate), check);
  if (check.outcome === 'failed')
    return refuse(
      build,
      input,
      `A browser found ${count(problems.length, 'problem')} in the pages:\n- ${check.problems.join('\n- ')}`,
    );
  await build.note(
    step,
    'spot-check',
    `Spot check ${attempt} ${check.reason ? `was skipped: ${check.reason}` : 'passed.'}`,
    task,
  );
  return { kind: 'seen' };
};
