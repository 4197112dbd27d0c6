import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { agentLaunch } from '../../core/agents/index.js';
import type { OutsideAgent, Settings } from '../../core/config/settings.js';
import { describeExit, quote, quoteIfNeeded } from '../../core/system/command.js';
import { BlockedError, orNull } from '../../core/system/errors.js';
import { lastLines } from '../../core/system/text.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { Installation } from '../installation.js';
import { runInEmptySandbox } from './sandbox-probe.js';

const PROTOCOL_VERSION = 1;
const TIMEOUT_MS = 60_000;

const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} },
});

interface Answer {
  id?: unknown;
  method?: unknown;
  result?: { protocolVersion?: unknown; agentCapabilities?: { loadSession?: boolean } };
  error?: { message?: string };
}

// Some agents end as soon as their input does, so `sleep` keeps it open.
const scriptFor = (command: string[]) =>
  `exec ${command.map(quote).join(' ')} < <(echo ${quote(INITIALIZE)}; exec sleep ${TIMEOUT_MS / 1000 + 5} 2>&-)`;

const answerIn = (output: string): Answer | undefined =>
  output
    .split('\n')
    .map((line): Answer | null => orNull(() => JSON.parse(line)))
    .find((message): message is Answer => message?.id === 0 && message.method === undefined);

/**
 * Starts an agent in the sandbox as far as its answer to `initialize`, with no model behind it. Returns whether it can
 * load a session again. If it does not work, the error says why.
 */
export async function probeAgent(
  installation: Installation,
  agent: OutsideAgent,
  { tiers, sandbox, user }: Pick<Settings, 'tiers' | 'sandbox' | 'user'>,
): Promise<{ loadsSessions: boolean }> {
  // Nothing can listen on port 0.
  const connection = { origin: 'http://127.0.0.1:0', token: 'none', model: tiers.standard };
  const { files, env } = agentLaunch(agent, connection);
  const answered = new AbortController();
  let heard = '';
  const ending = await runInEmptySandbox(installation, { sandbox, user }, scriptFor(agent.command), {
    env,
    readable: agent.readable,
    prepare(home) {
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(home, path)), { recursive: true });
        writeFileSync(join(home, path), text);
      }
    },
    timeoutMs: TIMEOUT_MS,
    signal: answered.signal,
    onOutput(text) {
      heard += text;
      if (answerIn(heard)) answered.abort();
    },
  }).catch((error: unknown) => {
    if (!answered.signal.aborted) throw error;
  });

  const { result, error } = answerIn(heard) ?? {};
  if (result?.protocolVersion === PROTOCOL_VERSION) return { loadsSessions: !!result.agentCapabilities?.loadSession };
  const { name, command } = agent;
  const printed = truncate(lastLines(heard, 12), 2000);
  const cause = ending
    ? `it did not answer (${describeExit(ending)}).${printed && ` It printed:\n${printed}`}`
    : `it answered ${error ? `with the error "${error.message}"` : `with version ${result?.protocolVersion}`}.`;
  throw new BlockedError(
    `The agent ${name} does not start: ${cause}\n\`${command.map(quoteIfNeeded).join(' ')}\` must speak version ${PROTOCOL_VERSION} of the Agent Client Protocol on stdio. If it needs files that the sandbox hides, list them in agents.${name}.readable in config.json.`,
  );
}
