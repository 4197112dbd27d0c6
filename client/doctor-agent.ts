import type { UserEnvironment } from '../core/config/settings.js';
import { messageOf } from '../core/system/errors.js';
import type { Installation } from '../worker/installation.js';
import { probeAgent } from '../worker/stack/agent-probe.js';
import { findAgent } from '../worker/stack/agents.js';
import type { Diagnosis } from './diagnosis.js';
import { resolveAgent } from './settings/agents.js';
import { type Layer, mergeLayers, userLayers } from './settings/layers.js';
import type { Models } from './settings/models.js';
import { checkEndpoints } from './start/agent.js';

/** Makes the checks that the start of a build makes of its outside agent, if it would have one, but installs nothing. */
export async function diagnoseAgent(
  installation: Installation,
  flags: Layer,
  user: UserEnvironment,
  models: Models | undefined,
): Promise<Diagnosis[]> {
  const found = (detail: string, more?: Partial<Diagnosis>) => [{ name: 'agent', ok: true, detail, ...more }];
  const untested = (detail: string) => found(detail, { caveat: 'untested' });
  // The check of the models has already reported settings that cannot be read.
  const given = mergeLayers<Layer>([flags, ...(await userLayers(installation).catch(() => []))]);
  try {
    const named = resolveAgent(given.agent, given.agents);
    if (!named) return [];
    if (!models) return untested(`${named.name} is checked once the models are set up.`);
    await checkEndpoints(named, models);
    if (!installation.hasWorker) return untested(`${named.name} runs where \`nightyard worker\` does.`);
    const agent = findAgent(installation, named, user.path);
    if (!agent) return untested(`${named.name} is not installed yet. The first build that uses it installs it.`);
    const { sandbox = 'auto' } = given;
    const { loadsSessions } = await probeAgent(installation, agent, {
      tiers: models.tiers,
      sandbox,
      user,
    });
    const started = `${agent.name} started and answered: ${agent.command.join(' ')}`;
    if (loadsSessions) return found(started);
    return found(`${started}\nIt cannot load a session again, so after a stop it begins a new one.`, {
      caveat: 'warning',
    });
  } catch (error) {
    return found(messageOf(error), { ok: false });
  }
}
