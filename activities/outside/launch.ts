import { once } from 'node:events';
import type { OutsideAgent } from '../../core/config/settings.js';
import { withTimeout } from '../../core/system/timeout.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import { AgentProcess } from './agent-process.js';
import { Gateway } from './gateway.js';
import type { Prompt } from './prompt.js';
import { Session } from './session.js';
import { toolsFor } from './tools.js';
import { describeError, runTurn, type TurnEnd } from './turn.js';

const START_MS = { least: 30_000, most: 120_000 };

type Outcome = TurnEnd | { kind: 'not-started'; problem: string; triedToLoad: boolean };

export type LaunchEnd = Outcome & { exit: SandboxedResult | undefined };

/** Starts the agent's program, lets it work for as long as it can, and stops it. Nothing of it runs afterwards. */
export async function launch(prompt: Prompt, outside: OutsideAgent): Promise<LaunchEnd> {
  const gateway = await Gateway.open(prompt, await toolsFor(prompt));
  let process: AgentProcess | undefined;
  try {
    process = await AgentProcess.start(prompt, outside, gateway);
    return { ...(await converse(prompt, process, gateway)), exit: await process.stop() };
  } finally {
    await process?.stop();
    await gateway.close();
  }
}

async function converse(prompt: Prompt, process: AgentProcess, gateway: Gateway): Promise<Outcome> {
  const startMs = Math.min(Math.max(prompt.build.settings.timeouts.idleMs, START_MS.least), START_MS.most);
  let triedToLoad = false;
  const onLoad = () => {
    triedToLoad = true;
  };
  const session = await withTimeout(startMs, undefined, (signal) =>
    Promise.race([
      Session.open(prompt, process, gateway, onLoad),
      once(signal, 'abort').then(() => describeError(signal.reason)),
    ]),
  ).catch(describeError);
  if (typeof session === 'string') return { kind: 'not-started', problem: session, triedToLoad };

  while (!prompt.mustStop) {
    const end = await runTurn(prompt, process, gateway, session);
    const canGoOn = end.kind === 'interrupted' ? end.hasAnswered : end.kind === 'ended' && prompt.hasNews;
    if (!canGoOn) return end;
  }
  return { kind: 'interrupted', hasAnswered: true };
}
