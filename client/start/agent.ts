import { BUILT_IN_AGENTS } from '../../core/agents/index.js';
import type { AgentRecord } from '../../core/agents/record.js';
import type { ModelSettings, OutsideAgent, Settings } from '../../core/config/settings.js';
import { providerAt, usualApi } from '../../core/models/providers.js';
import { BlockedError } from '../../core/system/errors.js';
import { probeAgent } from '../../worker/stack/agent-probe.js';
import { ensureAgent } from '../../worker/stack/agents.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import type { Models } from '../settings/models.js';

const APIS = {
  messages: {
    title: "Anthropic's Messages API",
    urlAt: (endpoint: string) => `${endpoint.replace(/\/v1$/, '')}/v1/messages`,
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  responses: {
    title: "OpenAI's Responses API",
    urlAt: (endpoint: string) => `${endpoint}/responses`,
    keyVariable: 'OPENAI_API_KEY',
  },
};

const NO_SUCH_PATH = [404, 405, 501];
const PROBE_TIMEOUT_MS = 10_000;

/** An empty request costs nothing. An endpoint that is down may well speak the API, and a build waits for it. */
async function speaks({ endpoint, api }: ModelSettings, wanted: AgentRecord['api'], key?: string): Promise<boolean> {
  if (providerAt(endpoint)?.defaults) return usualApi(endpoint) === wanted;
  if (api === wanted) return true;
  // Loaded late, since most builds have no outside agent.
  const { httpFetch } = await import('../../core/system/http.js');
  const response = await httpFetch(APIS[wanted].urlAt(endpoint), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: '{}',
    redirect: 'manual',
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  return !response || !NO_SUCH_PATH.includes(response.status);
}

/** A task can be on any tier, so the endpoint of each must speak the API of a built-in agent. */
export async function checkEndpoints({ name }: OutsideAgent, { tiers, keys }: Models): Promise<void> {
  const record = BUILT_IN_AGENTS.get(name);
  if (!record) return;
  const { title, keyVariable } = APIS[record.api];
  for (const [endpoint, model] of new Map(Object.values(tiers).map((each) => [each.endpoint, each]))) {
    if (await speaks(model, record.api, keys[endpoint])) continue;
    throw new InputError(
      `${record.title} needs ${title}, which ${endpoint} does not speak. Name an endpoint that does, or name none and set ${keyVariable}, or choose another --agent.`,
    );
  }
}

/** Finds out, before any money is spent, whether the build's outside agent can work. It is installed if need be. */
export async function prepareAgent(
  { installation, onProgress }: ClientContext,
  settings: Settings,
  keys: Models['keys'],
): Promise<void> {
  const { agent, tiers, user } = settings;
  if (!agent) return;
  await checkEndpoints(agent, { tiers, keys });
  // Without a local worker, the agent runs elsewhere, and each worker finds its own.
  if (!installation.hasWorker) return;
  try {
    await probeAgent(installation, await ensureAgent(installation, agent, user.path, onProgress), settings);
  } catch (error) {
    throw error instanceof BlockedError ? new InputError(error.message) : error;
  }
}
