import { isInterface, reachedBy } from '../../core/ecosystems/ui-paths.js';
import { type BrowserCheck, browserCheckKey, type Screenshot, type TaskSpec } from '../../core/ledger/documents.js';
import { describeContracts } from '../../core/plans/contracts.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { readPrompt, tag } from './prompt.js';
import type { Briefing } from './role.js';

// What the opening messages of work on an interface hold.

export async function designContext({ build, share }: Briefing): Promise<string> {
  const context = await build.latest('design-context');
  return tag('design_context', context && (await build.excerpt(context.text, share / 4)));
}

/** Returns nothing unless the task may touch the interface. It also puts the design's logos and fonts where commands can copy them. */
export async function forImplementer(briefing: Briefing, task: TaskSummary, spec: TaskSpec): Promise<string[]> {
  const { build, agent } = briefing;
  const context = await build.latest('design-context');
  const files = await build.clone.list(build.record.headline.tip, '', true);
  // In a project that has a design and no interface yet, any folder may be where it begins.
  const mayBegin = context && !files.some(isInterface) && task.files.some((entry) => !/\.\w+$/.test(entry));
  if (!spec.surfaces?.length && !mayBegin && reachedBy(task.files, files, isInterface).length === 0) return [];

  const assets = Object.keys(context?.files ?? {});
  new Workspace(build, agent.workspace).provideDesignFiles(context?.files);
  const where = `The design context's files are in the folder $DESIGN_FILES. Copy those that you use into the project: ${assets.join(', ')}`;
  return [
    tag('contracts', describeContracts(spec)),
    await designContext(briefing),
    tag('design_guidance', [readPrompt('implementer/design.md'), ...(assets.length > 0 ? [where] : [])].join('\n\n')),
  ];
}

const MAX_IMAGES = 4;

const labelOf = ({ route, state, width }: Screenshot) => `${route} ${state && `(${state}) `}at ${width} px`;

const describeCheck = ({ outcome, reason, screenshots }: BrowserCheck) =>
  outcome === 'skipped'
    ? `No browser saw this change: ${reason}`
    : `A browser opened ${screenshots.map(labelOf).join(', ')}, and found no error or missing state that the page did not have before.`;

/** The contract, what a browser and the critic saw of this candidate, and its first few screenshots. */
export async function forReviewer(briefing: Briefing, spec: TaskSpec, candidate: string) {
  const { build, agent } = briefing;
  const { content } = build.ledger;
  const check = await content.get(build.id, 'spot-check', browserCheckKey(candidate));
  const critique = await content.events(build.id, { kind: 'critique' });
  const shots = (build.settings.tiers[agent.tier].images ? (check?.screenshots ?? []) : [])
    .flatMap((shot, index) => [
      { image: shot.after, label: labelOf(shot) },
      ...(index === 0 && shot.before ? [{ image: shot.before, label: 'the same before the task' }] : []),
    ])
    .slice(0, MAX_IMAGES);
  const lines = [
    ...(check ? [describeCheck(check), ...check.warnings] : []),
    ...critique.filter(({ key }) => key.startsWith(`${candidate}/`)).map(({ text }) => text),
    ...(shots.length > 0 ? [`The images, in order: ${shots.map(({ label }) => label).join('; ')}.`] : []),
  ];
  return [
    tag('contracts', describeContracts(spec)),
    check ? await designContext(briefing) : '',
    tag('browser_check', lines),
    ...shots.map(({ image }) => ({ image })),
  ];
}
