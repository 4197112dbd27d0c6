import { isDeepStrictEqual } from 'node:util';
import type { Secrets } from '../../core/config/secrets.js';
import type { ModelSettings, Settings } from '../../core/config/settings.js';
import { TIERS, truncate } from '../../workflows/schemas/vocabulary.js';

interface Snapshot {
  settings: Settings;
  secrets: Secrets;
}

const SHOWN_OF_MODELS: Record<string, (model: ModelSettings) => unknown> = {
  endpoint: ({ endpoint }) => endpoint,
  API: ({ api }) => api,
  model: ({ model }) => model,
  price: ({ price }) => `${price.input},${price.output}`,
  'context window': ({ contextWindow }) => contextWindow,
  'reasoning effort': ({ reasoningEffort }) => reasoningEffort,
};

/** The values that may be shown, by name. Tiers that agree are named once. */
function shownValues({ tiers, allow, user, agent, sources: _, checksWereDetected: __, ...rest }: Settings) {
  const ofModels = Object.entries(SHOWN_OF_MODELS).map(([name, read]) => {
    const values = TIERS.map((tier) => read(tiers[tier]));
    const perTier = TIERS.map((tier, index) => `${values[index] ?? 'unset'} (${tier})`).join(', ');
    return [name, new Set(values).size === 1 ? values[0] : perTier];
  });
  const others = { allow: Object.values(allow).flat(), agent: agent?.name, PATH: user.path };
  return { ...Object.fromEntries(ofModels), ...rest, ...others } as Record<string, unknown>;
}

/** The values that are secret or long. Only the fact that one has changed is told. */
const hiddenValues = ({ settings: { user, agent }, secrets }: Snapshot): Record<string, unknown> => ({
  'An API key': Object.values(secrets.keys),
  'The value of an allowed variable': secrets.variables,
  'The webhook': secrets.webhook,
  'An MCP server': secrets.mcpServers ?? {},
  "The outside agent's command or environment": agent && [agent.command, agent.env],
  "The shell's toolchain or registry settings": [user.toolchain, user.files, user.registries, user.certificates],
});

/** In a stored value, a key that is undefined is absent. */
const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

const show = (value: unknown) =>
  value === undefined ? 'unset' : truncate(typeof value === 'string' ? value : JSON.stringify(value), 300);

/** A sentence for each difference between two records of a build's settings. */
export function describeChanges(before: Snapshot, after: Snapshot): string[] {
  const changed = (from: Record<string, unknown>, to: Record<string, unknown>) =>
    Object.keys({ ...from, ...to }).filter((name) => !isDeepStrictEqual(asStored(from[name]), asStored(to[name])));
  const [from, to] = [shownValues(before.settings), shownValues(after.settings)];
  return [
    ...changed(from, to).map((name) =>
      // The steps of a sign-in can hold a password.
      name === 'spot'
        ? 'The settings of browser checks have changed.'
        : `Changed ${name} from ${show(from[name])} to ${show(to[name])}.`,
    ),
    ...changed(hiddenValues(before), hiddenValues(after)).map((what) => `${what} has changed.`),
  ];
}
