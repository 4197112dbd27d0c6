import { randomUUID } from 'node:crypto';
import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import type { UpdateDefinition } from '@temporalio/common';
import { z } from 'zod';
import { masker, readSecrets } from '../core/config/secrets.js';
import type { BuildRecord } from '../core/ledger/store.js';
import { messageOf } from '../core/system/errors.js';
import { FLAG_FOR, noteFor } from '../workflows/rules/cards.js';
import { validateDecision } from '../workflows/rules/decisions.js';
import { describeUnreadNote, judgeSteering, whyNoFlags } from '../workflows/rules/steering.js';
import type { Decision } from '../workflows/schemas/card.js';
import { answerUpdate, pauseUpdate } from '../workflows/schemas/messages.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import { InputError, NoReplyError } from './errors.js';
import { validate } from './input/data.js';
import { cap } from './input/values.js';
import type { AnswerOptions } from './options.js';
import { findSameCause, passOnFix } from './queue/shared-cause.js';
import type { Session } from './session.js';
import { type Answerer, storeSettings } from './settings/answer.js';
import { flagLayer } from './settings/layers.js';
import { endInLedger, noteCancelling, readStatus, reconcile } from './status.js';

const MAX_NOTE = 50_000;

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
    if (error instanceof WorkflowUpdateFailedError) throw new InputError(error.cause?.message ?? error.message);
    throw new NoReplyError(
      `The build ${id} did not confirm this, because its worker or Temporal does not respond. It may still take effect: look at \`nightyard status ${id}\`, and send it again if it has not. \`nightyard down\` and \`nightyard up\` restart both.`,
      { cause: error },
    );
  }
}

function checkNote(text: string, what: string): void {
  if (text.length > MAX_NOTE) throw new InputError(`${what} is over the limit of ${MAX_NOTE} characters.`);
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

async function answerOne(
  session: Session,
  id: string,
  card: string,
  option: string,
  options: AnswerOptions,
  answerer: Answerer,
  beforeSending?: () => Promise<void>,
): Promise<void> {
  const { installation, ledger } = session;
  const { onProgress, fromShell } = answerer;
  const { note = '', budget, ...fixes } = options;
  const flags = flagLayer(fixes);
  checkNote(note, fromShell ? '--note' : 'The note');
  const record = await requireActiveBuild(session, id);
  const masked = masker(readSecrets(installation.home, id))(note.trim());
  const budgetUsd = validate(z.optional(cap), { value: budget, where: () => (fromShell ? '--budget' : 'The new cap') });
  const decision: Decision = { card, option, note: masked, budgetUsd };

  // The workflow validates the answer too, but by then a new key would have been stored.
  const judged = validateDecision(decision, await ledger.builds.cards(id), record.headline.capNanos);
  if ('refusal' in judged)
    throw new InputError(judged.refusal + (fromShell && judged.missing ? ` Add ${FLAG_FOR[judged.missing]}.` : ''));
  const refusal = Object.keys(flags).length > 0 && whyNoFlags(id, judged.card, option);
  if (refusal) throw new InputError(refusal);
  const stored = option === 'cancel' ? {} : await storeSettings(session, record, judged.card, flags, answerer);
  await beforeSending?.();
  try {
    await update(session, id, answerUpdate, { ...decision, ...stored });
  } catch (error) {
    if (!(error instanceof NoReplyError && masked)) throw error;
    const text = `An answer to card ${card} was not confirmed. Its note was: ${masked}`;
    await ledger.content.addEvents(id, [{ key: `answer/${randomUUID()}`, kind: 'unconfirmed-answer', text }]);
    throw new NoReplyError(`${error.message} Your note is kept in the build's log.`, { cause: error });
  }
  if (option === 'cancel') await noteCancelling(session, id);
  for (const change of stored.changes ?? []) onProgress(change);
  // Release 0.1.0 took a note with any option, so refusing one here would break its users' programs.
  const isRead = judged.card.options.some((each) => each.id === option && noteFor(judged.card, each));
  if (masked && !isRead) onProgress(describeUnreadNote(id, judged.card, option));
}

/** A repeat with the same key adds nothing. If no agent will read the guidance soon, it returns a sentence that says why. */
export async function steerBuild(session: Session, id: string, text: string, key: string): Promise<string | undefined> {
  if (!text.trim()) throw new InputError('The guidance is empty. Say what the agents should know.');
  checkNote(text, 'The guidance');
  await requireActiveBuild(session, id);
  const { refusal, notice } = judgeSteering(await readStatus(session, id));
  if (refusal) throw new InputError(refusal);
  const masked = masker(readSecrets(session.installation.home, id))(text.trim());
  await session.ledger.content.addEvents(id, [{ key: `steer/${key}`, kind: 'steer', text: masked }]);
  return notice;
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
