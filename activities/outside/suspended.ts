import type { OutsideAgent } from '../../core/config/settings.js';
import { hash } from '../../core/system/hash.js';
import { closeWhenUnwanted } from '../runtime/idle.js';
import type { AgentProcess } from './agent-process.js';
import type { Port } from './port.js';
import type { Prompt } from './prompt.js';
import type { Session } from './session.js';

// An agent that cannot load a session has it only in its memory. So its process is kept, suspended, until its next prompt.

export interface Running {
  port: Port;
  process: AgentProcess;
  session: Session;
}

/** This worker's suspended agents, with the settings that each was started with. */
const suspended = new Map<string, Running & { settings: string; forget(): void }>();

const keyOf = ({ build, input }: Prompt) => `${build.id} ${input.agent.id}`;

const settingsOf = ({ build }: Prompt, outside: OutsideAgent) =>
  hash(JSON.stringify([outside, build.settings, build.secrets.variables]));

/** Returns false if the agent has ended, or has yet to do anything that is worth keeping. */
export function keepSuspended(prompt: Prompt, outside: OutsideAgent, { port, process, session }: Running): boolean {
  if (!process.suspend()) return false;
  const [key, since] = [keyOf(prompt), Date.now()];
  const isKept = () => suspended.get(key) === entry;
  const stopWatching = closeWhenUnwanted(
    prompt.build,
    () => since,
    async () => isKept() && process.kill(),
  );
  function forget() {
    stopWatching();
    if (isKept()) suspended.delete(key);
  }
  const entry = { port, process, session, settings: settingsOf(prompt, outside), forget };
  suspended.set(key, entry);
  void process.ended.then(() => {
    forget();
    port.close();
  });
  return true;
}

/** Lets the run's suspended agent go on, unless there is none or the settings have changed since it was started. */
export async function resumeSuspended(prompt: Prompt, outside: OutsideAgent): Promise<Running | undefined> {
  const entry = suspended.get(keyOf(prompt));
  if (!entry) return undefined;
  entry.forget();
  const { port, process, session, settings } = entry;
  if (settings !== settingsOf(prompt, outside) || !(await process.resume().catch(() => false))) {
    await process.kill();
    return undefined;
  }
  session.prompt = prompt;
  return { port, process, session };
}
