import type { SessionUpdate, ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { isRecord } from '../../core/system/collections.js';
import { hash } from '../../core/system/hash.js';
import { endsOf } from '../../core/system/text.js';
import { OutputMasker } from '../../core/workspace/output-masker.js';
import { resultLimit, withoutTimings } from '../agent/run-tools.js';
import type { Prompt } from './prompt.js';

/** A tool call, as its updates have described it so far. */
interface Call extends ToolCallUpdate {
  startedAt: number;
  isRecorded?: boolean;
}

const hasInput = ({ rawInput }: Call) => isRecord(rawInput) && Object.keys(rawInput).length > 0;

function describePart(part: ToolCallContent): string {
  if (part.type === 'diff') return `Changed ${part.path}:\n${part.newText}`;
  return part.type === 'content' && part.content.type === 'text' ? part.content.text : '';
}

function resultOf({ content, rawOutput }: Call): string {
  const raw = typeof rawOutput === 'string' ? rawOutput : rawOutput && JSON.stringify(rawOutput);
  return content?.map(describePart).filter(Boolean).join('\n') || `${raw || '(no output)'}`;
}

/** Turns the updates of one of an agent's turns into the messages that our own agents' transcripts have. */
export class Transcriber {
  /** What the agent has said since its last tool call, or else before it. */
  lastMessage = '';
  private isSpeaking = false;
  private unrecorded = '';
  private masker: OutputMasker;
  private readonly running = new Map<string, Call>();

  constructor(private readonly prompt: Prompt) {
    this.masker = new OutputMasker(prompt.build.secrets);
  }

  /** When the latest of the tool calls that are still running began. */
  get toolStartedAt(): number | undefined {
    return [...this.running.values()].at(-1)?.startedAt;
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.lastMessage = (this.isSpeaking ? this.lastMessage : '') + update.content.text;
      this.isSpeaking = true;
      this.unrecorded += this.masker.add(update.content.text);
    }
    if (update.sessionUpdate === 'tool_call' && !this.running.has(update.toolCallId)) {
      this.endMessage();
      this.running.set(update.toolCallId, { toolCallId: update.toolCallId, startedAt: Date.now() });
    }
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.updateCall(update);
  }

  /** An entry cannot change, so text and calls are held while more of them may come. This records them when the agent is quiet. */
  flush(): void {
    this.recordText();
    for (const call of this.running.values()) if (hasInput(call)) this.recordCall(call);
  }

  /** Records all that is left when the turn has ended. */
  close(): void {
    this.endMessage();
    for (const call of this.running.values()) this.recordResult(call, '[The turn ended before this call did.]');
  }

  private updateCall(update: ToolCallUpdate): void {
    const call = this.running.get(update.toolCallId);
    if (!call) return;
    Object.assign(call, Object.fromEntries(Object.entries(update).filter(([, value]) => value != null)));
    if (call.status === 'in_progress' && hasInput(call)) this.recordCall(call);
    if (call.status !== 'completed' && call.status !== 'failed') return;
    const result = resultOf(call);
    this.recordResult(call, result);
    this.prompt.noteCall({
      hash: hash(JSON.stringify([call.title, call.rawInput, withoutTimings(result)])),
      kind: call.status === 'failed' ? 'failed' : 'acted',
    });
  }

  private endMessage(): void {
    this.unrecorded += this.masker.end();
    this.masker = new OutputMasker(this.prompt.build.secrets);
    this.isSpeaking = false;
    this.recordText();
  }

  private recordText(): void {
    if (this.unrecorded.trim()) this.recordReply(this.unrecorded);
    this.unrecorded = '';
  }

  private recordCall(call: Call): void {
    if (call.isRecorded) return;
    call.isRecorded = true;
    const input = this.prompt.build.maskIn(hasInput(call) ? call.rawInput : { title: call.title });
    const name = call.name ?? (call.kind && call.kind !== 'other' ? call.kind : call.title) ?? 'tool';
    this.recordReply('', [{ id: call.toolCallId, name, arguments: JSON.stringify(input) }]);
  }

  private recordResult(call: Call, result: string): void {
    const { build, input } = this.prompt;
    this.recordCall(call);
    this.running.delete(call.toolCallId);
    const [text, limit] = [build.mask(result), resultLimit(build, input.agent)];
    const ends = text.length > limit && endsOf(text, limit);
    this.prompt.record({
      role: 'tool',
      callId: call.toolCallId,
      text: ends ? `${ends.head}\n[…]\n${ends.tail}` : text,
    });
  }

  private recordReply(text: string, calls: { id: string; name: string; arguments: string }[] = []): void {
    const { build, input } = this.prompt;
    const { model } = build.settings.tiers[input.agent.tier];
    this.prompt.record({ role: 'assistant', text, calls, model, cutOff: false });
  }
}
