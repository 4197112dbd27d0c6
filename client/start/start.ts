import { mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { masker, maskStrings, writeSecrets } from '../../core/config/secrets.js';
import type { LedgerStore } from '../../core/ledger/store.js';
import { storeTask } from '../../core/plans/tasks.js';
import { removeTree } from '../../core/system/files.js';
import type { Installation } from '../../worker/installation.js';
import { ensureProgram } from '../../worker/stack/install.js';
import { probeSandbox, SANDBOX_PROGRAMS } from '../../worker/stack/sandbox.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { TIERS, truncate } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { readAttachments } from '../input/attachments.js';
import { readPlan } from '../input/plan.js';
import type { StartOptions } from '../options.js';
import { retryThroughRestarts } from '../session.js';
import { flagLayer, homeLayer } from '../settings/layers.js';
import { providerAt } from '../settings/models.js';
import { policyOf, type Resolved, resolveSettings } from '../settings/resolve.js';
import { saveSetting } from '../settings/save.js';
import { gitCredentials, userEnvironment } from '../settings/user.js';
import { workersEndpoints } from '../team.js';
import { openTrackers } from '../trackers/open.js';
import { readDesignContext } from './design.js';
import { attach, earlierBuild, findBuild } from './existing.js';
import { checkGoal, checkId, newId } from './names.js';
import { ownFolder, readDecisions, uncommittedPlans } from './plans.js';
import { locate, openRepository } from './repository.js';

/** Checks all input, stores the build and starts its workflow. An id that exists is attached to instead. */
export async function startBuild(
  clientContext: ClientContext,
  options: StartOptions,
): Promise<{ id: string; attached: boolean }> {
  const { installation, onProgress, models } = clientContext;
  const {
    goal: ownGoal,
    issue,
    plan: givenPlan,
    repo,
    base,
    from,
    id: givenId,
    saveAllow,
    context = [],
    ...settingFlags
  } = options;
  const flags = flagLayer(settingFlags);
  // The demo and Nightyard's own errands are nothing that a team's tracker should hear of.
  const isOwn = models || clientContext.survey || clientContext.purpose?.kind === 'proposal';
  const before = from === undefined ? undefined : await findBuild(clientContext, from);
  const trackers = isOwn ? undefined : await openTrackers(clientContext, { issue, from: before?.id, flags });
  const givenGoal = trackers?.goalWith(ownGoal) ?? ownGoal;
  const plan = givenPlan === undefined ? undefined : await readPlan(givenPlan, givenGoal);
  const goal = checkGoal(plan?.goal ?? givenGoal);
  if (plan && flags.pipeline === 'full')
    throw new InputError('--plan gives ready tasks, and --pipeline full has them designed and planned. Give one.');
  const attachments = await readAttachments([context].flat(), onProgress);
  const user = userEnvironment(installation);
  const ownGitEnv = { ...user.git, ...gitCredentials(installation.env) };
  const gitEnv = trackers?.logIn(ownGitEnv) ?? ownGitEnv;
  if (from !== undefined && base !== undefined)
    throw new InputError('--from and --base both say where to begin. Give one.');
  const named = repo === undefined ? undefined : await locate(repo, gitEnv);

  const existing = givenId === undefined ? undefined : await findBuild(clientContext, checkId(givenId));
  if (existing) {
    // A bare id attaches from anywhere. With a goal, the repository that we stand in is the one meant.
    const here =
      goal === undefined || from !== undefined ? undefined : await locate('.', gitEnv).catch(() => undefined);
    const place = named ?? (here?.vacant ? undefined : here);
    return retryThroughRestarts(clientContext, (session) => attach(session, existing, goal, place));
  }
  if (goal === undefined)
    throw new InputError('There is no goal. Give it as an argument, with --file, or in a --plan.');
  const id = givenId ?? newId(goal);
  const earlier = from === undefined ? undefined : await earlierBuild(clientContext, from, named);
  const place = earlier?.place ?? named ?? (await locate('.', gitEnv));

  const draft = mkdtempSync(join(installation.home.folder('builds'), '.draft-'));
  try {
    const clonePath = join(draft, 'clone.git');
    const resume = await trackers?.findEarlierWork(place, gitEnv, base, givenId ? { id, goal } : undefined);
    const opened = await openRepository({
      place,
      id,
      base,
      from: earlier?.from,
      resume,
      clonePath,
      env: installation.env,
      gitEnv,
      onProgress,
    });
    const { repository, clone } = opened;
    const workerEndpoints = await workersEndpoints(installation, clientContext.session);
    const resolved = await resolveSettings({
      installation,
      repository,
      clone,
      user,
      flags,
      earlier,
      models,
      lent: workerEndpoints,
      onProgress,
    });
    const { policy, capNanos } = policyOf(resolved, repository, opened.newProject);
    if (!resolved.given.overwritePlans) repository.plans = await ownFolder(clone, repository, id);
    const storeTracking = await trackers?.admit({ id, goal, repository, clone, secrets: resolved.secrets });
    // Another base is meant to differ from the checkout.
    if (base === undefined && !earlier && !resume)
      for (const [name, text] of await uncommittedPlans(clone, repository)) attachments.set(name, text);
    const storeDecisions = await readDecisions(clone, repository, onProgress);
    const design = await readDesignContext(clone, repository);
    await prepareSandbox(clientContext, resolved);

    const session = await clientContext.session();
    const mask = masker(resolved.secrets);
    const { shared, host } = installation.queues(
      await retryThroughRestarts(clientContext, ({ ledger }) => ledger.id()),
    );
    // Only servers of the user's own can have a second host.
    const movable = installation.databaseUrl !== undefined;
    const input: BuildInput = {
      id,
      goal: truncate(mask(goal), 500),
      repo: repository.location,
      base: repository.base,
      branch: repository.branch,
      capNanos,
      policy: {
        ...policy,
        searchAttributes: await session.hasSearchAttributes(),
        ...(storeTracking && { tracked: true }),
        ...(movable && { movable }),
      },
      ...(plan && { plan: 'plan' }),
      ...clientContext.survey,
      ...(installation.hasWorker && { hostQueue: movable ? host : shared }),
      ...(movable && { origin: host }),
    };
    // The files are put in place once, before the commit, so a build that the ledger knows always has them.
    let isPlaced = false;
    const store = async (within: LedgerStore) => {
      if (!(await within.builds.create({ goal: mask(goal), repository, input }, resolved.settings))) return false;
      const outlines: TaskSummary[] = [];
      for (const task of plan?.tasks ?? []) outlines.push(await storeTask(within, id, 'plan', maskStrings(task, mask)));
      if (plan) await within.content.put(id, 'plan', 'plan', outlines);
      if (earlier) await within.content.put(id, 'earlier-build', 'earlier-build', earlier.context);
      for (const [name, text] of attachments) await within.content.put(id, 'text', `context/${name}`, mask(text));
      if (attachments.size > 0) await within.content.put(id, 'attachments', 'attachments', [...attachments.keys()]);
      if (design)
        await within.content.put(id, 'design-context', 'design-context', { ...design, text: mask(design.text) });
      if (clientContext.purpose) await within.content.put(id, 'errand', 'errand', clientContext.purpose);
      if (movable && repository.root)
        await within.hosts.addPack(id, repository.base, await clone.pack(repository.base, [repository.root]));
      await storeDecisions(within, id, mask);
      await storeTracking?.(within, mask);
      if (isPlaced) return true;
      await opened.found();
      const files = installation.home.build(id);
      await removeTree(files.root);
      mkdirSync(files.root);
      renameSync(clonePath, files.clone);
      writeSecrets(installation.home, id, resolved.secrets);
      isPlaced = true;
      return true;
    };
    await retryThroughRestarts(clientContext, async (current) => {
      if (await current.ledger.transaction(store)) await current.startWorkflow({ input });
      else await attach(current, await current.build(id), goal, place);
    });
    if (!isPlaced) return { id, attached: true };
    if (saveAllow) await saveAllowances(installation, repository.location, flags.allow ?? []);
    if (!models) onProgress(describeModels(resolved));
    return { id, attached: false };
  } finally {
    await removeTree(draft);
  }
}

async function prepareSandbox({ installation, onProgress }: ClientContext, { settings }: Resolved): Promise<void> {
  if (settings.sandbox === 'none')
    return onProgress("There is no sandbox: the model's commands run with all your rights.");
  // Commands then run elsewhere, and each worker tries its own sandbox.
  if (!installation.hasWorker) return;
  for (const program of SANDBOX_PROGRAMS) await ensureProgram(installation, program, onProgress);
  const problem = await probeSandbox(installation, settings.user);
  if (problem) throw new InputError(problem);
}

async function saveAllowances(installation: Installation, location: string, allow: string[]): Promise<void> {
  const saved = (await homeLayer(installation.home.config)).repos?.[location]?.allow ?? [];
  await saveSetting(installation, ['repos', location, 'allow'], [...new Set([...saved, ...allow])]);
}

function describeModels({ settings: { tiers } }: Resolved): string {
  const endpoints = [...new Set(TIERS.map((tier) => tiers[tier].endpoint))];
  const isOne = TIERS.every((tier) => tiers[tier].model === tiers.standard.model);
  const names = isOne ? tiers.standard.model : TIERS.map((tier) => `${tiers[tier].model} (${tier})`).join(', ');
  return `Using ${names} at ${endpoints.map((endpoint) => providerAt(endpoint)?.name ?? endpoint).join(' and ')}.`;
}
