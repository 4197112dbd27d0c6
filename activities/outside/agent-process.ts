import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { type ClientContext, client, ndJsonStream, type SessionUpdate } from '@agentclientprotocol/sdk';
import type { OutsideAgent } from '../../core/config/settings.js';
import { quote } from '../../core/system/command.js';
import { orNull } from '../../core/system/errors.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import type { Gateway } from './gateway.js';
import type { Prompt } from './prompt.js';

const LIFE_MS = 7 * 24 * 3600_000;
/** An agent that is told to exit may first have to save its session. */
const EXIT_MS = 2000;

const isFile = (path: string) => isAbsolute(path) && orNull(() => statSync(path).isFile());

/** An outside agent's program in the sandbox, and our connection to it. It is the workspace's one writer, so it ends any earlier one. */
export class AgentProcess {
  readonly peer: ClientContext;
  onUpdate: (update: SessionUpdate) => void = () => {};
  private readonly input = new PassThrough({ encoding: 'utf8' });
  private readonly killing = new AbortController();
  private readonly ended: Promise<SandboxedResult | undefined>;

  constructor(prompt: Prompt, { command, env, readable }: OutsideAgent, { url, port, token }: Gateway) {
    const { build, workspace, input } = prompt;
    const output = new PassThrough();
    const meter = {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: token,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: token,
      NIGHTYARD_MODEL: build.settings.tiers[input.agent.tier].model,
    };
    this.ended = workspace
      .run(`exec ${command.map(quote).join(' ')} 3<&-`, {
        timeoutMs: LIFE_MS,
        signal: AbortSignal.any([build.signal, this.killing.signal]),
        input: this.input,
        data: true,
        onOutput: (text) => output.write(text),
        serverPort: port,
        readable: [...readable, ...command.filter(isFile)],
        changeVariables: (usual) => ({ ...usual, ...env, ...meter }),
      })
      .catch((error: unknown) => {
        if (error !== this.killing.signal.reason) prompt.fault ??= { error };
        return undefined;
      })
      .finally(() => output.end());

    this.peer = client({ name: 'nightyard' })
      .onNotification('session/update', ({ params }) => this.onUpdate(params.update))
      .onRequest('session/request_permission', ({ params: { options } }) => {
        // The sandbox is what limits the agent. A lasting permission could be saved in the workspace, so it comes second.
        const option =
          options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
        return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
      })
      .connect(ndJsonStream(Writable.toWeb(this.input), Readable.toWeb(output) as ReadableStream<Uint8Array>)).agent;
  }

  /** Ends the program and all that it has started. Returns its exit code and stderr, unless it had to be killed. */
  async stop(): Promise<SandboxedResult | undefined> {
    this.input.end();
    const timer = setTimeout(() => this.killing.abort(), EXIT_MS);
    return this.ended.finally(() => clearTimeout(timer));
  }
}
