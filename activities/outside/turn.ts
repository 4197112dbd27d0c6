import { setTimeout as sleep } from 'node:timers/promises';
import { RequestError, type StopReason } from '@agentclientprotocol/sdk';
import ms from 'ms';
import { messageOf } from '../../core/system/errors.js';
import type { AgentProcess } from './agent-process.js';
import type { Prompt } from './prompt.js';
import type { Requests } from './requests.js';
import type { Session } from './session.js';
import { Transcriber } from './transcriber.js';

const TICK_MS = 25;
/** What the agent has said is recorded once it has been quiet for this long. */
const FLUSH_MS = 500;
/** How long an interruption waits for an agent that does not come to a model call, and for one that is running a tool. */
const QUIET_MS = 2000;
const TOOL_MS = 30_000;
const CANCEL_MS = 5000;
/** How many tool calls in a row may each put off the agent's next model call. */
const MAX_AWAITED_TOOLS = 10;

export type TurnEnd =
  /** The agent ended the turn of its own accord. */
  | { kind: 'ended'; reason: StopReason; lastMessage: string }
  /** We interrupted it, or held its call until it gave up. If it has not answered, its process is of no more use. */
  | { kind: 'interrupted'; hasAnswered: boolean }
  | { kind: 'crashed'; problem: string };

/** Sends the agent what it has yet to be told, and follows its turn until that ends or must be interrupted. */
export async function runTurn(
  prompt: Prompt,
  process: AgentProcess,
  requests: Requests,
  session: Session,
): Promise<TurnEnd> {
  const { idleMs, checkMs } = prompt.build.settings.timeouts;
  const { content, keys } = await session.compose();
  const transcriber = new Transcriber(prompt);
  let updatedAt = Date.now();
  process.onUpdate = (update) => {
    updatedAt = Date.now();
    transcriber.add(update);
  };
  requests.hasCalledModel = false;
  const turn: {
    end?: Exclude<TurnEnd, { kind: 'interrupted' }>;
    dueAt?: number;
    cancelledAt?: number;
    isErrorAnswer?: boolean;
  } = {};
  session.send(content).then(
    ({ stopReason }) => {
      turn.end = { kind: 'ended', reason: stopReason, lastMessage: transcriber.lastMessage };
    },
    (error: unknown) => {
      turn.isErrorAnswer = error instanceof RequestError;
      turn.end = { kind: 'crashed', problem: describeError(error) };
    },
  );

  let busyAt = Date.now();
  let lastCalled = { at: busyAt, finishedCalls: prompt.finishedCalls };
  for (; !turn.end && Date.now() - (turn.cancelledAt ?? Date.now()) < CANCEL_MS; await sleep(TICK_MS)) {
    const now = Date.now();
    const { toolStartedAt } = transcriber;
    busyAt = requests.callsInFlight > 0 ? now : Math.max(busyAt, updatedAt, requests.activeAt);
    if (now - updatedAt > FLUSH_MS) transcriber.flush();
    const isSilent = now - busyAt > idleMs && (toolStartedAt === undefined || now - toolStartedAt > checkMs);
    if (isSilent) prompt.fail(`it was silent for ${ms(idleMs, { long: true })}`);

    // Only model calls count towards the turns and the cap, so nothing else would stop an agent that only sends updates.
    const { calledAt } = requests;
    if (calledAt > lastCalled.at) lastCalled = { at: calledAt, finishedCalls: prompt.finishedCalls };
    const tools = prompt.finishedCalls - lastCalled.finishedCalls + (toolStartedAt === undefined ? 0 : 1);
    const allowedMs = 2 * idleMs + Math.min(tools, MAX_AWAITED_TOOLS) * checkMs;
    if (now - lastCalled.at > allowedMs) prompt.fail(`it did not call its model for ${ms(allowedMs, { long: true })}`);
    if (!prompt.mustInterrupt || turn.cancelledAt) continue;

    // The best moment is the agent's next model call: all that was paid for has then been used, and saved in its session.
    const isPaying = requests.callsInFlight > 0 && !requests.isWaiting;
    turn.dueAt = isPaying ? now : (turn.dueAt ?? now);
    const isAtCall = requests.isHolding || requests.isWaiting || requests.hasHalted;
    const patience = toolStartedAt === undefined ? QUIET_MS : TOOL_MS;
    if (!isSilent && (isPaying || (!isAtCall && now - turn.dueAt < patience))) continue;
    turn.cancelledAt = now;
    session.cancel();
  }
  process.onUpdate = () => {};
  transcriber.close();
  requests.dropHeldCalls();

  const { end } = turn;
  const hasAnswered = end?.kind === 'ended';
  const wasInterrupted = !end || turn.cancelledAt !== undefined || requests.hasHalted;
  // An agent that was stopped before it called its model, or that died, may not have saved the turn.
  const hasSaved = requests.hasCalledModel ? hasAnswered || turn.isErrorAnswer : hasAnswered && !wasInterrupted;
  if (hasSaved) session.markTold(keys);
  const lastCall = requests.hasCalledModel ? requests.lastCall : undefined;
  // An outage can outlast the agent's own timeout, and that is no fault of the agent's.
  if (wasInterrupted || lastCall === 'held')
    return { kind: 'interrupted', hasAnswered: hasAnswered || turn.isErrorAnswer === true };
  // Codex shows a failed call as a message, and ends its turn as if the work were done.
  const hasGivenUp = hasAnswered && end.reason === 'end_turn' && lastCall === 'failed';
  return hasGivenUp ? { kind: 'crashed', problem: `its model call failed. ${end.lastMessage.trim()}` } : end;
}

/** An agent's error often has its cause in `data`. */
export function describeError(error: unknown): string {
  const data = error instanceof Error && 'data' in error && error.data;
  return data ? `${messageOf(error)} ${JSON.stringify(data)}` : messageOf(error);
}
