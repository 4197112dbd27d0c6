import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import {
  type ContentBlock,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  type PromptResponse,
} from '@agentclientprotocol/sdk';
import { readIfPresent, writeAtomically } from '../../core/system/files.js';
import { updateTranscript } from '../agent/call-model.js';
import type { AgentProcess } from './agent-process.js';
import { nextTurn } from './next-turn.js';
import type { Port } from './port.js';
import type { Prompt } from './prompt.js';

/** A session's id, and the keys of the transcript's messages that it is known to have. */
interface Saved {
  id: string;
  told: string[];
}

/** The agent keeps its sessions in the workspace's home. This file lies beside that, so both are lost together. */
const fileOf = ({ workspace, input }: Prompt) => join(workspace.folderFor(input.agent.id), 'session.json');

export const forgetSession = (prompt: Prompt): void => rmSync(fileOf(prompt), { force: true });

/** An agent's session. The transcript says what the agent should know, and each turn tells it the part that it lacks. */
export class Session {
  private constructor(
    /** The prompt that it works on now. */
    public prompt: Prompt,
    private readonly process: AgentProcess,
    private readonly saved: Saved,
    private readonly takesImages: boolean,
    /** Another process of the agent's could load this session. */
    readonly canBeLoaded: boolean,
    /** What the agent showed of our earlier messages when it loaded the session. */
    private readonly replayed = '',
  ) {}

  /** Loads the run's session, or makes a new one if there is none or the agent cannot load it. */
  static async open(prompt: Prompt, process: AgentProcess, port: Port, onLoad: () => void): Promise<Session> {
    const { peer } = process;
    const hello = await peer.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    if (hello.protocolVersion !== PROTOCOL_VERSION)
      throw new Error(
        `it speaks version ${hello.protocolVersion} of the protocol, and not version ${PROTOCOL_VERSION}`,
      );
    const { loadSession, mcpCapabilities, promptCapabilities } = hello.agentCapabilities ?? {};
    const takesImages = promptCapabilities?.image === true;
    const place: NewSessionRequest = {
      cwd: prompt.workspace.seenProject,
      mcpServers: [port.mcpServer(mcpCapabilities?.http === true)],
    };

    const saved: Saved | null = JSON.parse(readIfPresent(fileOf(prompt)) ?? 'null');
    if (saved && loadSession) {
      onLoad();
      let replayed = '';
      // The agent replays the session as updates. The transcript has them already.
      process.onUpdate = (update) => {
        if (update.sessionUpdate === 'user_message_chunk' && update.content.type === 'text')
          replayed += update.content.text;
      };
      const isLoaded = await peer.request('session/load', { ...place, sessionId: saved.id }).then(
        () => true,
        () => false,
      );
      await nextTick();
      if (isLoaded) return new Session(prompt, process, saved, takesImages, true, replayed);
    }
    const { sessionId } = await peer.request('session/new', place);
    const session = new Session(prompt, process, { id: sessionId, told: [] }, takesImages, loadSession === true);
    session.save();
    return session;
  }

  /** Returns the next turn's content, and the keys of the messages in it. */
  async compose(): Promise<{ content: ContentBlock[]; keys: string[] }> {
    const { prompt, saved } = this;
    const { build, input } = prompt;
    prompt.hasNews = false;
    prompt.steerings = Number.POSITIVE_INFINITY;
    await prompt.stored();
    const entries = await updateTranscript(build, input);
    prompt.steerings = entries.filter(({ key }) => key.startsWith('steer/')).length;
    const { text, sent, keys } = await nextTurn(prompt, entries, saved.told, this.replayed);
    const content: ContentBlock[] = [{ type: 'text', text }];
    if (this.takesImages && build.settings.tiers[input.agent.tier].images)
      for (const key of sent.flatMap(({ message }) => (message.role === 'user' && message.images) || []))
        content.push({ type: 'image', mimeType: 'image/jpeg', data: await build.read('image', key) });
    return { content, keys };
  }

  async send(content: ContentBlock[]): Promise<PromptResponse> {
    const answering = this.process.peer.request('session/prompt', { sessionId: this.saved.id, prompt: content });
    // The last updates may still be on their way to their handler when the answer is here.
    const answer: PromptResponse | null = await answering.finally(nextTick);
    // The SDK does not check answers.
    if (!answer?.stopReason) throw new Error('it answered the prompt without a stopReason');
    return answer;
  }

  cancel(): void {
    this.process.peer.notify('session/cancel', { sessionId: this.saved.id }).catch(() => {});
  }

  markTold(keys: string[]): void {
    this.saved.told.push(...keys);
    this.save();
  }

  private save(): void {
    mkdirSync(dirname(fileOf(this.prompt)), { recursive: true });
    writeAtomically(fileOf(this.prompt), JSON.stringify(this.saved));
  }
}
