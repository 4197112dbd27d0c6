import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { BuildContext, type Services } from '../../core/context/build-context.js';
import { BoundedMap } from '../../core/system/collections.js';
import { DISK_FULL } from '../../core/system/disk.js';
import {
  BlockedError,
  BuildMovedError,
  messageOf,
  RetryLaterError,
  WrongWorkerError,
} from '../../core/system/errors.js';
import { BLOCKED_FAILURE, type BuildScoped, MOVED_FAILURE } from '../../workflows/ports.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { withHeartbeats } from './heartbeats.js';
import { SupersededError } from './step.js';

const TRIES_BEFORE_A_CARD = 6;

/** Temporal picks the worker, so it takes many turns to be sure that each has had one. */
const TRIES_FOR_ANOTHER_WORKER = 20;

/** Temporal's count of attempts will not do: it also counts rate limits, outages and dead workers. */
const faults = new BoundedMap<number>(10_000);

/**
 * Runs an activity's body: heartbeats throughout, and tells Temporal whether a failure is worth a retry. While `hasLetGo`
 * is true, it sends no heartbeats and reports any failure as a move, so that the workflow looks for another host.
 */
export async function runActivity<T>(
  services: Services,
  input: BuildScoped,
  hasLetGo: () => boolean,
  body: (build: BuildContext) => Promise<T>,
): Promise<T> {
  const activity = Context.current();
  const { cancellationSignal: signal, info } = activity;

  let mask = (text: string) => text;
  try {
    return await withHeartbeats(async () => {
      const build = await BuildContext.open(services, input.build, signal);
      mask = build.mask;
      return body(build);
    }, hasLetGo);
  } catch (error) {
    signal.throwIfAborted();
    const message = truncate(mask(messageOf(error)), 3000);
    if (error instanceof BuildMovedError || hasLetGo()) throw ApplicationFailure.nonRetryable(message, MOVED_FAILURE);
    if (error instanceof RetryLaterError)
      throw ApplicationFailure.create({ message, type: error.name, nextRetryDelay: error.delayMs });
    if (error instanceof BlockedError) throw ApplicationFailure.nonRetryable(message, BLOCKED_FAILURE);
    if (/ENOSPC|No space left on device|Disk quota exceeded/.test(message))
      throw ApplicationFailure.nonRetryable(DISK_FULL, BLOCKED_FAILURE);
    const passing = error instanceof SupersededError || services.ledger.isOutage(error);
    const key = `${info.workflowExecution?.runId} ${info.activityId}`;

    if (!passing) faults.set(key, (faults.get(key) ?? 0) + 1);
    if (error instanceof WrongWorkerError)
      throw (faults.get(key) ?? 0) < TRIES_FOR_ANOTHER_WORKER
        ? ApplicationFailure.create({ message, type: error.name, nextRetryDelay: 20 })
        : ApplicationFailure.nonRetryable(message, BLOCKED_FAILURE);
    if (passing || (faults.get(key) ?? 0) < TRIES_BEFORE_A_CARD)
      throw ApplicationFailure.retryable(message, error instanceof Error ? error.name : 'Error');
    activity.log.error('An activity keeps failing', { stack: mask(error instanceof Error ? (error.stack ?? '') : '') });
    throw ApplicationFailure.nonRetryable(
      `The step ${info.activityType} keeps failing: ${message}\nFix the cause, then retry.`,
      BLOCKED_FAILURE,
    );
  }
}

const BLOCKED_RETRY_MS = 5000;

/**
 * For an activity whose failure cannot be put on a card. Temporal keeps retrying it instead, which, unlike a loop in
 * workflow code, adds nothing to the workflow's history.
 */
export const retryWhileBlocked =
  <Input, Result>(activity: (input: Input) => Promise<Result>) =>
  (input: Input): Promise<Result> =>
    activity(input).catch((error: unknown) => {
      if (!(error instanceof ApplicationFailure && error.type === BLOCKED_FAILURE)) throw error;
      throw ApplicationFailure.create({ message: error.message, nextRetryDelay: BLOCKED_RETRY_MS });
    });
