import { PassThrough, Readable } from 'node:stream';
import { type ClientContext, client, ndJsonStream, type SessionUpdate } from '@agentclientprotocol/sdk';
import { agentLaunch } from '../../core/agents/index.js';
import { personalFiles } from '../../core/agents/personal.js';
import { secretValues } from '../../core/config/secrets.js';
import type { OutsideAgent } from '../../core/config/settings.js';
import { withEffort } from '../../core/models/effort.js';
import { quote } from '../../core/system/command.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import type { Gateway } from './gateway.js';
import type { Prompt } from './prompt.js';

const LIFE_MS = 7 * 24 * 3600_000;
/** An agent that is told to exit may first have to save its session. */
const EXIT_MS = 2000;

/** Ends any earlier process, and writes the agent's settings and the user's own instructions. Returns the agent's variables. */
async function prepareHome({ build, workspace, input }: Prompt, outside: OutsideAgent, { url, token }: Gateway) {
  const { tiers, roleEfforts, user } = build.settings;
  const model = withEffort(tiers[input.agent.tier], input.agent.role, roleEfforts);
  const { files, env } = agentLaunch(outside, { origin: url, token, model });
  await workspace.stopWriter();
  for (const { path, content, mode } of personalFiles(user.home, outside.personal, secretValues(build.secrets)))
    workspace.putInHome(path, content, mode);
  for (const [path, text] of Object.entries(files)) workspace.putInHome(path, text);
  return { NIGHTYARD_MODEL: model.model, ...env };
}

/**
 * The SDK answers each line that is no message, such as a banner, with an error whose id is null. An agent does not expect
 * that, so it is not sent.
 */
const withoutComplaints = (input: PassThrough) =>
  new WritableStream<Uint8Array>({
    write(message) {
      if (JSON.parse(Buffer.from(message).toString()).id !== null && input.writable) input.write(message);
    },
  });

/** An outside agent's program in the sandbox, and our connection to it. It is the workspace's one writer. */
export class AgentProcess {
  readonly peer: ClientContext;
  onUpdate: (update: SessionUpdate) => void = () => {};
  private readonly input = new PassThrough({ encoding: 'utf8' });
  private readonly killing = new AbortController();
  private readonly ended: Promise<SandboxedResult | undefined>;

  static async start(prompt: Prompt, outside: OutsideAgent, gateway: Gateway): Promise<AgentProcess> {
    return new AgentProcess(prompt, outside, await prepareHome(prompt, outside, gateway), gateway.port);
  }

  private constructor(prompt: Prompt, { command, readable }: OutsideAgent, env: Record<string, string>, port: number) {
    const { build, workspace } = prompt;
    const output = new PassThrough();
    this.ended = workspace
      .run(`exec ${command.map(quote).join(' ')} 3<&-`, {
        timeoutMs: LIFE_MS,
        signal: AbortSignal.any([build.signal, this.killing.signal]),
        input: this.input,
        data: true,
        onOutput: (text) => output.write(text),
        serverPort: port,
        readable,
        changeVariables: (usual) => ({ ...usual, ...env }),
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
      .connect(ndJsonStream(withoutComplaints(this.input), Readable.toWeb(output) as ReadableStream<Uint8Array>)).agent;
  }

  /** Ends the program and all that it has started. Returns its exit code and stderr, unless it had to be killed. */
  async stop(): Promise<SandboxedResult | undefined> {
    this.input.end();
    const timer = setTimeout(() => this.killing.abort(), EXIT_MS);
    return this.ended.finally(() => clearTimeout(timer));
  }
}
