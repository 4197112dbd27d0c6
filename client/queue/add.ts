import { withDraftClone } from '../../core/builds/create.js';
import { forgetSecrets, masker, maskStrings, queueOwner, writeSecrets } from '../../core/config/secrets.js';
import type { NewQueueItem } from '../../core/ledger/queue.js';
import { withoutUndefined } from '../../core/system/collections.js';
import { pick } from '../../worker/installation.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import type { StartOptions } from '../options.js';
import { retryThroughRestarts } from '../session.js';
import { environmentToKeep } from '../settings/kept-environment.js';
import { checkId } from '../start/names.js';
import { prepare } from '../start/prepare.js';
import { readRequest, type StartedFor } from '../start/request.js';
import { saveAllowances } from '../start/start.js';
import { TRACKER_VARIABLES } from '../trackers/settings.js';
import { describeUser } from './elsewhere.js';
import { type QueuedRequest, SECRET_OPTIONS } from './request.js';
import { nudgeQueue } from './workflow.js';

export interface QueueOptions extends StartOptions {
  /** The id of an item or a build. This one begins at its tip, once it is done. */
  after?: string;
}

/** The options under which an item is checked now, though the build that it begins after may not exist yet. */
async function optionsAfter(context: ClientContext, after: string, options: StartOptions): Promise<StartOptions> {
  if (options.from !== undefined || options.base !== undefined)
    throw new InputError(`--after and --${options.from ? 'from' : 'base'} both say where to begin. Give one.`);
  const [build, item] = await retryThroughRestarts(context, ({ ledger }) =>
    Promise.all([ledger.builds.find(after), ledger.queue.find(after)]),
  );
  const state = build?.headline.state;
  if (state && state !== 'done' && hasEnded(state))
    throw new InputError(`--after: ${after} has ended ${state}. To continue from its tip anyway, use --from.`);
  if (build) return { ...options, from: after };
  if (!item)
    throw new InputError(`--after: there is no item or build "${after}". \`nightyard queue list\` lists them.`);
  // An inherited --follow is no error beside another --deliver, so it is not checked as a flag of this item's.
  const { goal, plan, issue, id, follow, ...inherited } = (item.request as QueuedRequest).options;
  const given = withoutUndefined(options);
  // That item may in turn begin after one that has no build yet.
  if (item.after !== null) return optionsAfter(context, item.after, { ...inherited, ...given, from: undefined });
  return { ...inherited, repo: inherited.repo ?? item.repo, ...given };
}

/** Checks all that starting a build checks, and returns what an item keeps in order to start it later. */
export async function checkItem(
  context: ClientContext,
  { after, ...options }: QueueOptions,
  startedFor: Pick<StartedFor, 'purpose'> = {},
) {
  const { installation } = context;
  const { home, env } = installation;
  if (options.id !== undefined) checkId(options.id);
  const checked = after === undefined ? options : await optionsAfter(context, after, options);
  const request = await readRequest(context, checked, { ...startedFor, isNewWork: after !== undefined });
  const { build, secrets } = await withDraftClone(home, (draftClone) => prepare(context, request, draftClone));
  const { repository, goal, tasks, documents = [] } = build;
  const { id } = build.input;
  const { location, remote, subdir, target } = repository;

  const { webhook, mcpServers, context: _, ...plain }: StartOptions & { mcpServers?: unknown } = options;
  const beginsHere = after === undefined && options.from === undefined;
  // The base is taken when the item starts, from the branch that is checked out now.
  const pinsBranch = beginsHere && !remote && !build.unborn && options.issue === undefined;
  const mask = masker(secrets);
  const stored: QueuedRequest = {
    options: {
      ...maskStrings(plain, mask),
      id,
      ...(options.issue === undefined && { goal }),
      ...(tasks && { plan: { tasks } }),
      ...(beginsHere ? { repo: remote ? location : `${location}/${subdir}` } : { repo: undefined }),
      ...(after !== undefined && { from: after }),
      ...(pinsBranch && { base: options.base ?? target ?? undefined }),
    },
    attachments: documents.flatMap(({ kind, key, body }) =>
      kind === 'text' && key.startsWith('context/') ? [[key.slice('context/'.length), body]] : [],
    ),
    purpose: startedFor.purpose,
    cwd: process.cwd(),
    ...(!installation.hasWorker && { user: await describeUser(installation, build, options) }),
  };
  // The options may name further variables, such as a tier's key or one that commands are allowed.
  const named = new Set([...(JSON.stringify(options).match(/\w+/g) ?? []), ...Object.keys(secrets.variables)]);
  const variables = {
    ...Object.fromEntries(Object.entries(pick(env, /./)).filter(([name]) => named.has(name))),
    ...pick(env, TRACKER_VARIABLES),
    ...environmentToKeep(installation),
    [SECRET_OPTIONS]: JSON.stringify({ webhook, mcpServers }),
  };
  return { id, goal, repo: location, stored, secrets: { ...secrets, variables }, allow: request.flags.allow ?? [] };
}

/** Checks an item and stores it. It spends nothing, and returns the item's id. */
export async function addItem(
  context: ClientContext,
  { saveAllow, ...options }: QueueOptions,
  startedFor: Pick<StartedFor, 'purpose'> = {},
): Promise<string> {
  const { installation } = context;
  const { home } = installation;
  const { after } = options;
  const { id, goal, repo: location, stored, secrets, allow } = await checkItem(context, options, startedFor);
  await retryThroughRestarts(context, async (session) => {
    const { ledger } = session;
    const host = installation.hasWorker ? installation.queues(await ledger.id()).host : null;
    const item: NewQueueItem = { id, goal, repo: location, after: after ?? null, host, request: stored };
    const earlier = after === undefined ? undefined : await ledger.queue.find(after);
    if (earlier && earlier.repo !== location)
      throw new InputError(`--after: ${after} is of another repository, ${earlier.repo}. Leave out --repo.`);
    await nudgeQueue(session);
    await ledger.transaction(async ({ queue }) => {
      if (!(await queue.add(item))) return assertSame(await queue.find(id), item);
      // The keys are written before the commit, so that an item which the ledger knows always has them.
      if (host) writeSecrets(home, queueOwner(id), secrets);
      else forgetSecrets(home, queueOwner(id));
    });
    await nudgeQueue(session);
  });
  if (saveAllow) await saveAllowances(installation, location, allow);
  return id;
}

/** Adding the same item twice is no error, so that a script can be run again. */
function assertSame(found: NewQueueItem | undefined, { id, goal, repo }: NewQueueItem): void {
  if (found?.goal === goal && found.repo === repo) return;
  throw new InputError(`${found ? 'Another item of the queue' : 'A build'} has the id ${id}. Choose another --id.`);
}
