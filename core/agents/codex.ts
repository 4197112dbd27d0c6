import { stringify } from 'smol-toml';
import { type AgentRecord, PATIENCE_MS } from './record.js';

const SWITCHED_OFF = [
  // These call other servers, or leave a process behind.
  ...['apps', 'plugins', 'remote_plugin', 'in_app_updates', 'daemon_auto_start', 'daemon_updates'],
  // These change what a call costs.
  ...['image_generation', 'fast_mode', 'ultrafast_mode'],
];

export const codex: AgentRecord = {
  title: 'Codex',
  adapter: {
    name: '@agentclientprotocol/codex-acp',
    version: '2.14.1',
    program: 'codex-acp',
    script: 'dist/index.js',
  },
  pinned: { '@openai/codex': '0.177.3' },
  api: 'responses',
  subscription: 'ChatGPT',
  personal: ['.codex/AGENTS.md', '.codex/skills/**', '.agents/skills/**'],
  launch: ({ origin, model }) => ({
    files: {
      '.codex/config.toml': stringify({
        model: model.model,
        model_context_window: model.contextWindow,
        model_reasoning_effort: model.reasoningEffort,
        model_provider: 'nightyard',
        model_providers: {
          nightyard: {
            name: 'Nightyard',
            base_url: `${origin}/v1`,
            wire_api: 'responses',
            env_key: 'OPENAI_API_KEY',
            stream_idle_timeout_ms: PATIENCE_MS,
          },
        },
        web_search: 'disabled',
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        feedback: { enabled: false },
        otel: { metrics_exporter: 'none' },
        features: Object.fromEntries(SWITCHED_OFF.map((name) => [name, false])),
      }),
    },
    // The first switches its sandbox off, and the second hides the ChatGPT login.
    env: { INITIAL_AGENT_MODE: 'agent-full-access', NO_BROWSER: '1' },
  }),
};
