import { create, withDraftClone } from '../../core/builds/create.js';
import type { Settings } from '../../core/config/settings.js';
import { providerAt } from '../../core/models/providers.js';
import type { Installation } from '../../worker/installation.js';
import { TIERS } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import type { StartOptions } from '../options.js';
import { retryThroughRestarts } from '../session.js';
import { homeLayer } from '../settings/layers.js';
import { saveSetting } from '../settings/save.js';
import { assertOnlyBuildOf, attach, findBuild } from './existing.js';
import { checkId } from './names.js';
import { prepare } from './prepare.js';
import { locate } from './repository.js';
import { readRequest, type StartedFor } from './request.js';

/** Checks all input, stores the build and starts its workflow. If a build has the id already, this attaches to it. */
export async function startBuild(
  context: ClientContext,
  options: StartOptions,
  startedFor: StartedFor = {},
): Promise<{ id: string; attached: boolean }> {
  const { installation, onProgress } = context;
  const { home } = installation;
  const request = await readRequest(context, options, startedFor);
  const { goal, from, named, gitEnv } = request;

  const existing = request.id === undefined ? undefined : await findBuild(context, checkId(request.id));
  if (existing) {
    // An id alone attaches from any folder. With a goal, the user means the repository of the current folder.
    const here =
      goal === undefined || from !== undefined ? undefined : await locate('.', gitEnv).catch(() => undefined);
    const location = (named ?? (here?.vacant ? undefined : here))?.location;
    return retryThroughRestarts(context, (session) => attach(session, existing, goal, location));
  }

  await assertOnlyBuildOf(context, request.trackers?.issueToDeliver);
  return withDraftClone(home, async (draftClone) => {
    const { build, secrets } = await prepare(context, request, draftClone);
    const { id, repo } = build.input;
    const started = await retryThroughRestarts(context, async (session) => {
      if (!(await create({ home, ledger: session.ledger }, build, secrets)))
        return attach(session, await session.build(id), goal, repo);
      await session.startWorkflow(build);
      return { id, attached: false };
    });
    if (started.attached) return started;
    if (build.unborn) onProgress(`Starting a new project in ${repo}.`);
    if (options.saveAllow) await saveAllowances(installation, repo, request.flags.allow ?? []);
    if (!startedFor.models) onProgress(describeModels(build.settings));
    return started;
  });
}

export async function saveAllowances(installation: Installation, location: string, allow: string[]): Promise<void> {
  const saved = (await homeLayer(installation.home.config)).repos?.[location]?.allow ?? [];
  await saveSetting(installation, ['repos', location, 'allow'], [...new Set([...saved, ...allow])]);
}

function describeModels({ tiers, agent }: Settings): string {
  const endpoints = [...new Set(TIERS.map((tier) => tiers[tier].endpoint))];
  const isOne = TIERS.every((tier) => tiers[tier].model === tiers.standard.model);
  const names = isOne ? tiers.standard.model : TIERS.map((tier) => `${tiers[tier].model} (${tier})`).join(', ');
  const places = endpoints.map((endpoint) => providerAt(endpoint)?.name ?? endpoint).join(' and ');
  return `Using ${names} at ${places}${agent ? `, with ${agent.name} as the implementer` : ''}.`;
}
