import type { OutsideAgent } from '../config/settings.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import type { AgentRecord, Connection, Launch } from './record.js';

export const BUILT_IN_AGENTS: ReadonlyMap<string, AgentRecord> = new Map(Object.entries({ claude, codex }));

/** The variables by which any agent finds the meter. */
export const meterVariables = ({ origin, token }: Pick<Connection, 'origin' | 'token'>) => ({
  OPENAI_BASE_URL: `${origin}/v1`,
  OPENAI_API_KEY: token,
  ANTHROPIC_BASE_URL: origin,
  ANTHROPIC_API_KEY: token,
});

/** The files and variables that an agent starts with. The user's variables win over a record's, but not over the meter's. */
export function agentLaunch({ name, env }: OutsideAgent, connection: Connection): Launch {
  const own = BUILT_IN_AGENTS.get(name)?.launch(connection);
  return { files: own?.files ?? {}, env: { ...own?.env, ...env, ...meterVariables(connection) } };
}
