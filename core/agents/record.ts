import type { ModelApi, ModelSettings } from '../config/settings.js';

/** How an agent reaches its model during one run. */
export interface Connection {
  /** The meter's address in the sandbox, without a path. */
  origin: string;
  /** It stands in for the key, and works only for this run. */
  token: string;
  model: Pick<ModelSettings, 'model' | 'contextWindow' | 'reasoningEffort'>;
}

export interface Launch {
  /** By path from the agent's home folder. */
  files: Record<string, string>;
  env: Record<string, string>;
}

/** All that is particular to one built-in agent. */
export interface AgentRecord {
  /** What its makers call it. */
  title: string;
  /** The npm package that speaks the Agent Client Protocol for it. Its settings were tried with this version. */
  adapter: { name: string; version: string; program: string; script: string };
  /** The versions of packages that the adapter itself does not pin. */
  pinned?: Record<string, string>;
  /** The only API that it can call a model with. */
  api: Extract<ModelApi, 'messages' | 'responses'>;
  /** The subscription that it can otherwise be paid with. */
  subscription: string;
  /** Globs from the home folder, for the user's own instructions and skills. Its settings and logins are not among them. */
  personal: string[];
  /** Points it at the meter, and switches off its own sandbox, its other traffic and the tools that a provider runs. */
  launch(connection: Connection): Launch;
}

/** The meter holds a request through an outage, and has deadlines of its own, so an agent should never give up first. */
export const PATIENCE_MS = 24 * 3_600_000;
