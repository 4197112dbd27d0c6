import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import type { UpdateDefinition } from '@temporalio/common';
import { z } from 'zod';
import { masker, readSecrets, writeSecrets } from '../core/config/secrets.js';
import type { Allowances, Settings } from '../core/config/settings.js';
import type { BuildRecord } from '../core/ledger/store.js';
import { messageOf } from '../core/system/errors.js';
import { Installation, pick } from '../worker/installation.js';
import { FLAG_FOR } from '../workflows/rules/cards.js';
import { validateDecision } from '../workflows/rules/decisions.js';
import type { Decision } from '../workflows/schemas/card.js';
import { answerUpdate, pauseUpdate } from '../workflows/schemas/messages.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import { InputError } from './errors.js';
import { validate } from './input/data.js';
import { cap } from './input/values.js';
import type { AnswerOptions } from './options.js';
import { findSameCause, passOnFix } from './queue/shared-cause.js';
import type { Session } from './session.js';
import { flagLayer, type Layer } from './settings/layers.js';
import { type Resolved, type ResolveOptions, resolveSettings } from './settings/resolve.js';
import { userEnvironment } from './settings/user.js';
import { endInLedger, noteCancelling, reconcile } from './status.js';
import { openClone, workersEndpoints } from './team.js';

const MAX_NOTE = 50_000;
const LOCATION_VARIABLES = /^(HOME|NIGHTYARD_(HOME|CACHE|DATABASE_URL|LOCAL_WORKER)|TEMPORAL_.*)$/;

async function requireActiveBuild(session: Session, id: string): Promise<BuildRecord> {
  await reconcile(session, await session.build(id));
  const record = await session.build(id);
  if (hasEnded(record.headline.state))
    throw new InputError(
      `The build ${id} has ended: it is ${record.headline.state}. To continue from it, use \`nightyard run --from ${id}\`.`,
    );
  return record;
}

async function update<T>(session: Session, id: string, definition: UpdateDefinition<void, [T]>, argument: T) {
  const handle = session.temporal.workflow.getHandle(id);
  try {
    await session.withDeadline(() => handle.executeUpdate(definition, { args: [argument] }));
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) throw new InputError(`The build ${id} has ended.`);
    throw error instanceof WorkflowUpdateFailedError ? new InputError(error.cause?.message ?? error.message) : error;
  }
}

function checkNote(text: string, what: string): void {
  if (text.length > MAX_NOTE) throw new InputError(`${what} is over the limit of ${MAX_NOTE} characters.`);
}

type FixContext = Omit<ResolveOptions, 'user' | 'earlier'> & { earlier: NonNullable<ResolveOptions['earlier']> };

function resolveInShell(options: FixContext): Promise<Resolved> {
  const { tiers } = options.earlier.settings;
  const models = tiers.standard.api === 'replay' ? { tiers, keys: {} } : undefined;
  return resolveSettings({ ...options, user: userEnvironment(options.installation), models });
}

/** A daemon's environment is not the user's, so this rereads the settings files and keeps what a shell gave. */
async function resolveWithoutShell(options: FixContext): Promise<Resolved> {
  const { settings, secrets } = options.earlier;
  const resolved = await resolveSettings({
    ...options,
    installation: new Installation(pick(options.installation.env, LOCATION_VARIABLES)),
    user: settings.user,
    models: { tiers: settings.tiers, keys: secrets.keys },
  });
  const { variables, mcpServers, webhook } = resolved.secrets;
  const masked = [...new Set([...secrets.masked, ...resolved.secrets.masked])];
  return { ...resolved, secrets: { ...secrets, variables, masked, mcpServers, webhook } };
}

/** When a person answers a colleague's card, only their flags change the build, not their files or shell. */
function applyOnlyFlags(before: Settings, now: Settings, flags: Layer): Settings {
  const both = <T>(of: (allow: Allowances) => T[]) => [...new Set([...of(before.allow), ...of(now.allow)])];
  const allow = {
    copies: both(({ copies }) => copies),
    paths: both(({ paths }) => paths),
    variables: both(({ variables }) => variables),
    hosts: both(({ hosts }) => hosts),
    ports: both(({ ports }) => ports),
  };
  return {
    ...before,
    ...((flags.model ?? flags.price) !== undefined && { tiers: now.tiers }),
    ...(flags.checks && { checks: now.checks, checksWereDetected: undefined }),
    ...(flags.setup !== undefined && { setup: now.setup }),
    ...(flags.allow && { allow }),
    sources: now.sources,
  };
}

interface Answerer {
  onProgress(line: string): void;
  fromShell: boolean;
}

/** Answers a card. The retry of a queued build also serves the rest of the queue, if that has the same problem. */
export async function answerCard(
  session: Session,
  id: string,
  card: string,
  option: string,
  options: AnswerOptions,
  answerer: Answerer,
): Promise<void> {
  const others = (option === 'retry' && (await findSameCause(session, id, card))) || [];
  if (others.length === 0) return answerOne(session, id, card, option, options, answerer);
  // The queue goes on as soon as one card is answered, so its items get the fix after the checks but before that.
  const beforeSending = () => passOnFix(session, id, options, answerer.fromShell);
  await answerOne(session, id, card, option, options, answerer, beforeSending);
  for (const other of others)
    await answerOne(session, other.build, other.card, option, options, answerer).then(
      () => answerer.onProgress(`The build ${other.build} was blocked for the same cause, and goes on too.`),
      (error: unknown) => answerer.onProgress(`The build ${other.build} is still blocked: ${messageOf(error)}`),
    );
}

/** If the card asks for a fix, the build's settings are resolved again. */
async function answerOne(
  session: Session,
  id: string,
  card: string,
  option: string,
  options: AnswerOptions,
  { onProgress, fromShell }: Answerer,
  beforeSending?: () => Promise<void>,
): Promise<void> {
  const { installation, ledger } = session;
  const { note = '', budget, ...fixes } = options;
  const flags = flagLayer(fixes);
  checkNote(note, fromShell ? '--note' : 'The note');
  const record = await requireActiveBuild(session, id);
  const secrets = readSecrets(installation.home, id);
  const budgetUsd = validate(z.optional(cap), { value: budget, where: () => (fromShell ? '--budget' : 'The new cap') });
  const decision: Decision = { card, option, note: masker(secrets)(note), budgetUsd };

  // The workflow validates the answer too, but by then a new key would have been stored.
  const judged = validateDecision(decision, await ledger.builds.cards(id), record.headline.capNanos);
  if ('refusal' in judged)
    throw new InputError(judged.refusal + (fromShell && judged.missing ? ` Add ${FLAG_FOR[judged.missing]}.` : ''));
  const { origin } = record.input;
  const isColleagues = origin !== undefined && origin !== installation.queues(await ledger.id()).host;
  const asksForFix = ['blocked', 'clarification'].includes(judged.card.kind) && !isColleagues;
  if (option !== 'cancel' && (asksForFix || Object.keys(flags).length > 0)) {
    const earlier = { settings: await ledger.builds.settings(id), secrets };
    const resolving = {
      installation,
      repository: record.repository,
      clone: await openClone(session, record),
      workerEndpoints: await workersEndpoints(installation, async () => session),
      flags,
      earlier,
      onProgress,
    };
    const resolved = await (fromShell ? resolveInShell(resolving) : resolveWithoutShell(resolving));
    writeSecrets(installation.home, id, resolved.secrets);
    const settings = isColleagues ? applyOnlyFlags(earlier.settings, resolved.settings, flags) : resolved.settings;
    decision.settings = await ledger.builds.addSettings(id, settings);
  }
  await beforeSending?.();
  await update(session, id, answerUpdate, decision);
}

/** A repeat with the same key adds nothing. */
export async function steerBuild(session: Session, id: string, text: string, key: string): Promise<void> {
  if (!text.trim()) throw new InputError('The guidance is empty. Say what the agents should know.');
  checkNote(text, 'The guidance');
  await requireActiveBuild(session, id);
  const masked = masker(readSecrets(session.installation.home, id))(text.trim());
  await session.ledger.content.addEvents(id, [{ key: `steer/${key}`, kind: 'steer', text: masked }]);
}

export async function setPaused(session: Session, id: string, paused: boolean): Promise<void> {
  await requireActiveBuild(session, id);
  await update(session, id, pauseUpdate, paused);
}

/** Returns once the build has ended. */
export async function cancelBuild(session: Session, id: string): Promise<void> {
  await requireActiveBuild(session, id);
  const handle = session.temporal.workflow.getHandle(id);
  try {
    await session.withDeadline(() => handle.cancel());
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    return endInLedger(session, id, 'cancelled', 'Cancelled on request.');
  }
  await noteCancelling(session, id);
  // A cancelled workflow's result is always an error. The caller reads the outcome from the status.
  await session.withDeadline(() => handle.result()).catch(() => {});
}
