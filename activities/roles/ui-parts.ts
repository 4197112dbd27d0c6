import { isInterface, reachedBy } from '../../core/ecosystems/ui-paths.js';
import type { Documents, TaskSpec } from '../../core/ledger/documents.js';
import { browserCheckKey } from '../../core/ledger/documents.js';
import { describeContracts } from '../../core/plans/contracts.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { Workspace } from '../workspace/workspace.js';
import { tag, textOf } from './prompt.js';
import type { Briefing } from './role.js';

// What the opening messages of work on an interface hold.

export async function designContext({ build, share }: Briefing): Promise<string> {
  const context = await build.latest('design-context');
  return tag('design_context', context && (await build.excerpt(context.text, share / 4)));
}

/** Nothing, unless the task may touch the interface. The context's logos and fonts are put where commands can copy them. */
export async function forImplementer(briefing: Briefing, task: TaskSummary, spec: TaskSpec): Promise<string[]> {
  const { build, agent } = briefing;
  const context = await build.latest('design-context');
  const files = await build.clone.list(build.record.headline.tip, '', true);
  // In a project that has a design and no interface yet, any folder may be where it begins.
  const mayBegin = context && !files.some(isInterface) && task.files.some((entry) => !/\.\w+$/.test(entry));
  if (!spec.surfaces?.length && !mayBegin && reachedBy(task.files, files, isInterface).length === 0) return [];

  const assets = Object.entries(context?.files ?? {});
  new Workspace(build, agent.workspace).provide(assets.map(([path, data]) => [path, Buffer.from(data, 'base64')]));
  const where = `The design context's files are in the folder $DESIGN_FILES. Copy those that you use into the project: ${assets.map(([path]) => path).join(', ')}`;
  return [
    tag('contracts', describeContracts(spec)),
    await designContext(briefing),
    tag('design_guidance', [textOf('implementer/design.md'), ...(assets.length > 0 ? [where] : [])].join('\n\n')),
  ];
}

const MAX_IMAGES = 4;

const seen = ({ screenshots }: Documents['spot-check']) =>
  screenshots.map(({ route, state, width }) => `${route} ${state && `(${state}) `}at ${width} px`).join(', ');

/** The contract, what a browser and the critic saw of this candidate, and its first few screenshots. */
export async function forReviewer(briefing: Briefing, spec: TaskSpec, candidate: string) {
  const { build, agent } = briefing;
  const { content } = build.ledger;
  const check = await content.get(build.id, 'spot-check', browserCheckKey(candidate));
  const critique = (await content.events(build.id, { kind: 'critique' })).filter(({ key }) =>
    key.startsWith(`${candidate}/`),
  );
  const shots = (build.settings.tiers[agent.tier].images ? (check?.screenshots ?? []) : [])
    .flatMap(({ route, state, width, before, after }, index) => [
      { image: after, label: `${route} ${state && `(${state}) `}at ${width} px` },
      ...(index === 0 && before ? [{ image: before, label: 'the same before the task' }] : []),
    ])
    .slice(0, MAX_IMAGES);
  const lines = [
    ...(check
      ? [
          check.outcome === 'skipped'
            ? `No browser saw this change: ${check.reason}`
            : `A browser opened ${seen(check)}, and found no error or missing state that the page did not have before.`,
        ]
      : []),
    ...(check?.warnings ?? []),
    ...critique.map(({ text }) => text),
    ...(shots.length > 0 ? [`The images, in order: ${shots.map(({ label }) => label).join('; ')}.`] : []),
  ];
  return [
    tag('contracts', describeContracts(spec)),
    check ? await designContext(briefing) : '',
    tag('spot_check', lines),
    ...shots.map(({ image }) => ({ image })),
  ];
}
