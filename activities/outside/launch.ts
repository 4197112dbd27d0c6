import { once } from 'node:events';
import type { OutsideAgent } from '../../core/config/settings.js';
import { withTimeout } from '../../core/system/timeout.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import { AgentProcess } from './agent-process.js';
import { Port } from './port.js';
import type { Prompt } from './prompt.js';
import { Requests } from './requests.js';
import { Session } from './session.js';
import { keepSuspended, resumeSuspended } from './suspended.js';
import { toolsFor } from './tools.js';
import { describeError, runTurn, type TurnEnd } from './turn.js';

const START_MS = { least: 30_000, most: 120_000 };

type NotStarted = { kind: 'not-started'; problem: string; triedToLoad: boolean };

export type LaunchEnd = (TurnEnd | NotStarted) & { exit: SandboxedResult | undefined };

/**
 * Starts or resumes the agent's program, and lets it work for as long as it can. Then it is stopped, or suspended if its session
 * would be lost with it. Either way, nothing of it runs afterwards.
 */
export async function launch(prompt: Prompt, outside: OutsideAgent): Promise<LaunchEnd> {
  const { signal } = prompt.build;
  const tools = await toolsFor(prompt);
  const earlier = await resumeSuspended(prompt, outside);
  const port = earlier?.port ?? (await Port.open());
  let process = earlier?.process;
  const requests = new Requests(prompt, tools, port, () => process?.noteOwnProcesses());
  const kill = () => void process?.kill();
  let isKept = false;
  try {
    process ??= await AgentProcess.start(prompt, outside, port);
    signal.throwIfAborted();
    signal.addEventListener('abort', kill);
    const session = earlier?.session ?? (await openSession(prompt, process, port));
    if ('problem' in session) return { ...session, exit: await process.stop() };
    const end = await converse(prompt, process, requests, session);
    isKept = isWorthKeeping(prompt, session, end) && keepSuspended(prompt, outside, { port, process, session });
    return { ...end, exit: isKept ? undefined : await process.stop() };
  } finally {
    signal.removeEventListener('abort', kill);
    if (!isKept) {
      await process?.stop();
      port.close();
    }
    prompt.fault ??= process?.fault;
    await requests.close();
  }
}

function isWorthKeeping({ build, end, fault }: Prompt, session: Session, turn: TurnEnd): boolean {
  const isSound = turn.kind === 'interrupted' ? turn.hasAnswered : turn.kind === 'ended' && turn.reason === 'end_turn';
  const isOver = end?.kind === 'failed' || fault || build.signal.aborted || build.services.draining.aborted;
  return !session.canBeLoaded && isSound && !isOver;
}

async function openSession(prompt: Prompt, process: AgentProcess, port: Port): Promise<Session | NotStarted> {
  const startMs = Math.min(Math.max(prompt.build.settings.timeouts.idleMs, START_MS.least), START_MS.most);
  let triedToLoad = false;
  const onLoad = () => {
    triedToLoad = true;
  };
  const session = await withTimeout(startMs, undefined, (signal) =>
    Promise.race([
      Session.open(prompt, process, port, onLoad),
      once(signal, 'abort').then(() => describeError(signal.reason)),
    ]),
  ).catch(describeError);
  return typeof session === 'string' ? { kind: 'not-started', problem: session, triedToLoad } : session;
}

async function converse(prompt: Prompt, process: AgentProcess, requests: Requests, session: Session): Promise<TurnEnd> {
  while (!prompt.mustStop) {
    const end = await runTurn(prompt, process, requests, session);
    const canGoOn = end.kind === 'interrupted' ? end.hasAnswered : end.kind === 'ended' && prompt.hasNews;
    if (!canGoOn) return end;
  }
  return { kind: 'interrupted', hasAnswered: true };
}
