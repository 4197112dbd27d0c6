import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ExternalTool } from '../tools/tool.js';
import { type CallState, openMeter } from './meter.js';
import type { Handler, Port } from './port.js';
import type { Prompt } from './prompt.js';
import { hasToken } from './token.js';

interface Call {
  request: IncomingMessage;
  bytes: number;
  state(): CallState;
}

/** Serves the port of an agent's process during one prompt, and follows its model calls. */
export class Requests implements Handler {
  /** When the agent or its endpoint was last heard from. */
  activeAt = Date.now();
  /** The meter has ended the prompt, so what the agent does next is no choice of its own. */
  hasHalted = false;
  /** The meter is holding a call through an outage, or until there is money for it. */
  isWaiting = false;
  hasCalledModel = false;
  private lastEnded: CallState = 'answered';
  private lastEndedAt = 0;
  private answeredBytes = 0;
  private readonly openCalls = new Set<Call>();
  private readonly held = new Set<ServerResponse>();
  private readonly meter: ReturnType<typeof openMeter>;

  constructor(
    readonly prompt: Prompt,
    readonly tools: ExternalTool[],
    private readonly port: Port,
    private readonly onCall: () => void,
  ) {
    const { agent, halts, withinShare } = prompt.input;
    this.meter = openMeter(prompt.step, {
      agent,
      round: halts,
      withinShare,
      token: port.token,
      onHalt: (halt) => {
        this.hasHalted = true;
        prompt.finish({ kind: 'halted', halt });
      },
      onWait: (reason) => {
        this.isWaiting = reason !== null;
      },
      onTraffic: () => {
        this.activeAt = Date.now();
      },
    });
    port.handler = this;
  }

  get callsInFlight(): number {
    return this.meter.inFlight();
  }

  /** When the agent last waited for its model. Its other requests, and one that it has not finished sending, do not count. */
  get calledAt(): number {
    return [...this.openCalls].some(({ request }) => request.complete) ? Date.now() : this.lastEndedAt;
  }

  /** The agent must be interrupted, and has come to its next model call. */
  get isHolding(): boolean {
    return this.held.size > 0;
  }

  /** How the latest call of the agent's conversation has fared. We may hear that its turn has ended before it hangs up. */
  get lastCall(): CallState {
    const states = [...this.openCalls].filter((call) => !this.isSideCall(call)).map(({ state }) => state());
    return states.findLast((state) => state !== 'open') ?? this.lastEnded;
  }

  dropHeldCalls(): void {
    for (const response of this.held) response.destroy();
    this.held.clear();
  }

  async close(): Promise<void> {
    this.port.handler = undefined;
    this.dropHeldCalls();
    await this.meter.close();
  }

  /** Nobody would read the reply to a call of an agent that is about to be interrupted, so such a call is not sent. */
  passToMeter(request: IncomingMessage, response: ServerResponse): void {
    const { prompt } = this;
    const isTurn =
      request.method === 'POST' && !request.url?.includes('/count_tokens') && hasToken(request, this.port.token);
    if (isTurn && (prompt.mustInterrupt || !prompt.takeTurn())) {
      this.held.add(response.on('close', () => this.held.delete(response)));
      request.resume();
      return;
    }
    if (isTurn) this.onCall();
    const state = this.meter.handle(request, response);
    if (!isTurn) return;
    this.hasCalledModel = true;
    const call = { request, bytes: Number(request.headers['content-length'] ?? 0), state };
    this.openCalls.add(call);
    response.on('close', () => this.noteEnd(call));
  }

  /** A conversation grows, so a failed call that is shorter than the last answered one is taken for a side call. */
  private isSideCall({ bytes }: Call): boolean {
    return bytes < this.answeredBytes;
  }

  private noteEnd(call: Call): void {
    this.openCalls.delete(call);
    this.lastEndedAt = Date.now();
    const state = call.state();
    if (state === 'held') this.prompt.giveBackTurn();
    if (state === 'answered') this.answeredBytes = call.bytes;
    if (!this.isSideCall(call)) this.lastEnded = state === 'open' ? 'failed' : state;
  }
}
