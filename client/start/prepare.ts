import type { NewBuild, NewDocument } from '../../core/builds/create.js';
import { masker, maskStrings, type Secrets } from '../../core/config/secrets.js';
import type { Settings } from '../../core/config/settings.js';
import { ensureProgram } from '../../worker/stack/install.js';
import { SANDBOX_PROGRAMS } from '../../worker/stack/sandbox.js';
import { probeSandboxOnce } from '../../worker/stack/sandbox-probe.js';
import type { BuildInput, Policy } from '../../workflows/schemas/state.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { retryThroughRestarts } from '../session.js';
import { policyOf, resolveSettings } from '../settings/resolve.js';
import { workersEndpoints } from '../team.js';
import { prepareAgent } from './agent.js';
import { readDesignContext } from './design.js';
import { earlierBuild } from './existing.js';
import { newId } from './names.js';
import { ownFolder, readDecisions, uncommittedPlans } from './plans.js';
import { locate, openRepository } from './repository.js';
import type { BuildRequest } from './request.js';
import { compareWithTarget } from './rewritten.js';

/**
 * Clones the base to `draftClone`, resolves the settings from the user's shell and files, and returns what `create`
 * needs. It stores no build and changes nothing in the user's repository. Bad input is an `InputError`.
 */
export async function prepare(
  context: ClientContext,
  request: BuildRequest,
  draftClone: string,
): Promise<{ build: NewBuild; secrets: Secrets }> {
  const { installation, onProgress } = context;
  const { goal, tasks, base, named, trackers, gitEnv, purpose } = request;
  if (goal === undefined)
    throw new InputError('There is no goal. Give it as an argument, with --file, or in a --plan.');
  const id = request.id ?? newId(goal);
  const earlier = request.from === undefined ? undefined : await earlierBuild(context, request.from, named);
  const place = earlier?.place ?? named ?? (await locate('.', gitEnv));
  const resume = await trackers?.findEarlierWork(place, gitEnv, base, request.id ? { id, goal } : undefined);
  const start = { place, id, base, from: earlier?.from, resume, clonePath: draftClone, gitEnv };
  const { repository, clone, newProject, unborn } = await openRepository(context, start);

  const { user, flags, models } = request;
  const workerEndpoints = await workersEndpoints(installation, context.session);
  const sources = { repository, clone, user, flags, earlier, models, workerEndpoints };
  const resolved = await resolveSettings({ ...context, ...sources });
  const { settings, secrets } = resolved;
  const { policy, capNanos } = policyOf(resolved, repository, newProject);
  if (earlier) {
    const { held, dropped } = await compareWithTarget(clone, repository, earlier.from.repository, earlier.wasMerged);
    repository.targetHeld = held;
    if (dropped && policy.deliver !== 'branch')
      throw new InputError(
        `--from: ${dropped} Delivering it would bring that commit back. Leave out --from, or add --deliver branch.`,
      );
    if (dropped) onProgress(`${dropped} The build's branch will have that commit too.`);
  }
  if (!resolved.given.overwritePlans) repository.plans = await ownFolder(clone, repository, id);
  // The trackers may rename the branch and add their tokens to the secrets, so they come before the mask is made.
  const documents: NewDocument[] = (await trackers?.admit({ goal, repository, clone, secrets })) ?? [];
  const mask = masker(secrets);

  // The checkout's plan documents count only if the build begins at the checkout's own commit.
  const plans = base === undefined && !earlier && !resume ? await uncommittedPlans(clone, repository) : [];
  const attachments = new Map([...request.attachments, ...plans]);
  for (const [name, text] of attachments) documents.push({ kind: 'text', key: `context/${name}`, body: mask(text) });
  if (attachments.size > 0) documents.push({ kind: 'attachments', key: 'attachments', body: [...attachments.keys()] });
  const [{ decisions, events }, design] = await Promise.all([
    readDecisions(clone, repository, onProgress),
    readDesignContext(clone, repository),
  ]);
  if (design)
    documents.push({ kind: 'design-context', key: 'design-context', body: { ...design, text: mask(design.text) } });
  if (earlier) documents.push({ kind: 'earlier-build', key: 'earlier-build', body: earlier.context });
  if (purpose) documents.push({ kind: 'errand', key: 'errand', body: purpose });
  await prepareSandbox(context, settings);
  await prepareAgent(context, settings, secrets.keys);

  const input: BuildInput = {
    id,
    goal: truncate(mask(goal), 500),
    repo: repository.location,
    base: repository.base,
    branch: repository.branch,
    capNanos,
    ...(tasks && { plan: 'plan' }),
    ...request.survey,
    ...(await readPlacement(context, { ...policy, ...(trackers && { tracked: true }) })),
  };
  const masked = maskStrings({ goal, tasks, decisions }, mask);
  return { build: { ...masked, repository, input, settings, draftClone, unborn, documents, events }, secrets };
}

export async function prepareSandbox(
  { installation, onProgress }: ClientContext,
  settings: Pick<Settings, 'sandbox' | 'user'>,
  { runsHere = installation.hasWorker } = {},
): Promise<void> {
  if (settings.sandbox === 'none')
    return onProgress("There is no sandbox: the model's commands run with all your rights.");
  // Without a local worker, commands run elsewhere, and each worker tries its own sandbox.
  if (!runsHere) return;
  for (const program of SANDBOX_PROGRAMS) await ensureProgram(installation, program, onProgress);
  const problem = await probeSandboxOnce(installation, settings.user);
  if (problem) throw new InputError(problem);
}

/** Returns the part of a build's input that depends on the servers. Asking for it starts the stack, so it comes last. */
async function readPlacement(
  context: ClientContext,
  policy: Policy,
): Promise<Pick<BuildInput, 'policy' | 'hostQueue' | 'origin'>> {
  const { installation } = context;
  const searchAttributes = await retryThroughRestarts(context, (session) => session.hasSearchAttributes());
  const { shared, host } = installation.queues(await retryThroughRestarts(context, ({ ledger }) => ledger.id()));
  // Only servers of the user's own can have a second host.
  const movable = installation.databaseUrl !== undefined;
  return {
    policy: { ...policy, searchAttributes, ...(movable && { movable }) },
    ...(installation.hasWorker && { hostQueue: movable ? host : shared }),
    ...(movable && { origin: host }),
  };
}
