import { type AgentRecord, PATIENCE_MS } from './record.js';

const SETTINGS = {
  permissions: {
    // The usual mode has a classifier at the provider judge each command. Nightyard grants whatever this one asks for.
    defaultMode: 'acceptEdits',
    // The first two reach other hosts. The others would leave the workspace, or wait for a person or a later time.
    deny: ['WebSearch', 'WebFetch', 'EnterWorktree', 'EnterPlanMode', 'ScheduleWakeup'],
  },
  sandbox: { enabled: false },
};

const SWITCHED_OFF = [
  'NONESSENTIAL_TRAFFIC',
  // These change what a call costs, or have the provider do work that the request does not show.
  'FAST_MODE',
  'ADVISOR_TOOL',
  'EXPERIMENTAL_BETAS',
  'CRON',
];

const MODEL_VARIABLES = [
  'ANTHROPIC_MODEL',
  // Side calls and sub-agents ask for a family, whose usual model the endpoint may lack.
  ...['HAIKU', 'SONNET', 'OPUS', 'FABLE'].map((family) => `ANTHROPIC_DEFAULT_${family}_MODEL`),
];

const DEADLINES = ['API_TIMEOUT_MS', 'CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS', 'CLAUDE_STREAM_IDLE_TIMEOUT_MS'];

export const claude: AgentRecord = {
  title: 'Claude Code',
  adapter: {
    name: '@agentclientprotocol/claude-agent-acp',
    version: '0.117.1',
    program: 'claude-agent-acp',
    script: 'dist/index.js',
  },
  api: 'messages',
  subscription: 'Claude',
  personal: ['.claude/CLAUDE.md', '.claude/{rules,skills,agents,commands}/**'],
  launch: ({ model }) => ({
    files: { '.claude/settings.json': JSON.stringify(SETTINGS) },
    env: {
      ...Object.fromEntries([
        ...SWITCHED_OFF.map((name) => [`CLAUDE_CODE_DISABLE_${name}`, '1']),
        ...MODEL_VARIABLES.map((name) => [name, model.model]),
        ...DEADLINES.map((name) => [name, `${PATIENCE_MS}`]),
      ]),
      ...(model.reasoningEffort && { CLAUDE_CODE_EFFORT_LEVEL: model.reasoningEffort }),
      CLAUDE_CODE_AUTO_COMPACT_WINDOW: `${model.contextWindow}`,
      // Otherwise the model has to search for `submit` before it can call it.
      ENABLE_TOOL_SEARCH: 'false',
    },
  }),
};
