import { PassThrough, Readable } from 'node:stream';
import { type ClientContext, client, ndJsonStream, type SessionUpdate } from '@agentclientprotocol/sdk';
import { agentLaunch } from '../../core/agents/index.js';
import { personalFiles } from '../../core/agents/personal.js';
import { secretValues } from '../../core/config/secrets.js';
import type { OutsideAgent } from '../../core/config/settings.js';
import { withEffort } from '../../core/models/effort.js';
import { quote } from '../../core/system/command.js';
import type { ProcessRow } from '../../core/system/process-tree.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import type { Writer } from '../../core/workspace/writer.js';
import type { Port } from './port.js';
import type { Prompt } from './prompt.js';

const LIFE_MS = 7 * 24 * 3600_000;
/** An agent that is told to exit may first have to save its session. */
const EXIT_MS = 2000;

/** Ends any earlier process, and writes the agent's settings and the user's own instructions. Returns the agent's variables. */
async function prepareHome({ build, workspace, input }: Prompt, outside: OutsideAgent, { url, token }: Port) {
  const { tiers, roleEfforts, user } = build.settings;
  const model = withEffort(tiers[input.agent.tier], input.agent.role, roleEfforts);
  const { files, env } = agentLaunch(outside, { origin: url, token, model });
  await workspace.writer.stopAll();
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
  /** A fault of ours that ended it. */
  fault: { error: unknown } | undefined;
  readonly ended: Promise<SandboxedResult | undefined>;
  private readonly writer: Writer;
  private own: ProcessRow[] | undefined;
  private readonly input = new PassThrough({ encoding: 'utf8' });
  private readonly killing = new AbortController();

  static async start(prompt: Prompt, outside: OutsideAgent, port: Port): Promise<AgentProcess> {
    return new AgentProcess(prompt, outside, await prepareHome(prompt, outside, port), port.number);
  }

  private constructor(prompt: Prompt, { command, readable }: OutsideAgent, env: Record<string, string>, port: number) {
    const { workspace } = prompt;
    this.writer = workspace.writer;
    const output = new PassThrough();
    this.ended = workspace
      .run(`exec ${command.map(quote).join(' ')} 3<&-`, {
        timeoutMs: LIFE_MS,
        signal: this.killing.signal,
        input: this.input,
        data: true,
        onOutput: (text) => output.write(text),
        serverPort: port,
        readable,
        changeVariables: (usual) => ({ ...usual, ...env }),
      })
      .catch((error: unknown) => {
        if (error !== this.killing.signal.reason) this.fault = { error };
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

  /** An agent runs no command before it has called its model, so the processes that it has at its first call are its own. */
  noteOwnProcesses(): void {
    this.own ??= this.writer.processes;
  }

  /** Makes the program stand still, and ends its commands, which could hold a port or a lock that the checks need. */
  suspend(): boolean {
    return this.own !== undefined && this.writer.suspend(this.own);
  }

  resume(): Promise<boolean> {
    return this.writer.resume();
  }

  kill(): Promise<unknown> {
    this.killing.abort();
    return this.ended;
  }

  /** Ends the program and all that it has started. Returns its exit code and stderr, unless it had to be killed. */
  async stop(): Promise<SandboxedResult | undefined> {
    this.input.end();
    const timer = setTimeout(() => this.killing.abort(), EXIT_MS);
    return this.ended.finally(() => clearTimeout(timer));
  }
}
