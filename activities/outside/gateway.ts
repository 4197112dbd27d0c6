import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { McpServer } from '@agentclientprotocol/sdk';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ExternalTool } from '../tools/tool.js';
import { type CallState, openMeter } from './meter.js';
import type { Prompt } from './prompt.js';
import { SERVER_NAME, serverOf } from './tools.js';

const MCP_PATH = '/mcp';

/** Joins its input and output to the gateway, whose every tunnel leads to our MCP server. It needs only bash, which every sandbox has. */
const STDIO_BRIDGE = `exec 3<> "/dev/tcp/127.0.0.1/$PORT" || exit
printf 'CONNECT mcp:0 HTTP/1.1\\r\\nHost: mcp\\r\\nAuthorization: Bearer %s\\r\\n\\r\\n' "$TOKEN" >&3
cat <&3 &
cat >&3
kill $!`;

interface Call {
  request: IncomingMessage;
  bytes: number;
  state(): CallState;
}

/**
 * The one port that an outside agent's process is given. It serves the meter and our MCP tools. The port is on the host's
 * loopback, which other programs can reach too, so each request needs the token of this process.
 */
export class Gateway {
  readonly token = `nightyard-${randomBytes(24).toString('hex')}`;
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
  private readonly sockets = new Set<Duplex>();
  private readonly server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });
  private readonly meter: ReturnType<typeof openMeter>;

  private constructor(
    private readonly prompt: Prompt,
    tools: ExternalTool[],
  ) {
    const { agent, halts, withinShare } = prompt.input;
    this.meter = openMeter(prompt.step, {
      agent,
      round: halts,
      withinShare,
      token: this.token,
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
    const newServer = () => serverOf(prompt, tools);
    const serveMcp = getRequestListener((request) => createMcpHandler(newServer).fetch(request), {
      overrideGlobalObjects: false,
    });
    this.server.on('connection', (socket) => this.sockets.add(socket.on('close', () => this.sockets.delete(socket))));
    this.server.on('request', (request, response) => {
      if (request.url !== MCP_PATH) this.passToMeter(request, response);
      else if (this.hasToken(request)) void serveMcp(request, response);
      else response.writeHead(401).end();
    });
    this.server.on('connect', (request, socket, head) => {
      socket.on('error', () => {});
      if (!this.hasToken(request)) return void socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
      socket.unshift(head);
      serveStdio(newServer, { transport: new StdioServerTransport(socket, socket) });
    });
  }

  static async open(prompt: Prompt, tools: ExternalTool[]): Promise<Gateway> {
    const gateway = new Gateway(prompt, tools);
    await once(gateway.server.listen(0, '127.0.0.1'), 'listening');
    return gateway;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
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

  /** How the agent reaches our tools. Every agent can start a program, and some can use HTTP. */
  mcpServer(overHttp: boolean): McpServer {
    const name = SERVER_NAME;
    const headers = [{ name: 'Authorization', value: `Bearer ${this.token}` }];
    if (overHttp) return { type: 'http', name, url: this.url + MCP_PATH, headers };
    const env = Object.entries({ PORT: `${this.port}`, TOKEN: this.token }).map(([name, value]) => ({ name, value }));
    return { name, command: '/usr/bin/env', args: ['bash', '-c', STDIO_BRIDGE], env };
  }

  dropHeldCalls(): void {
    for (const response of this.held) response.destroy();
    this.held.clear();
  }

  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
    await this.meter.close();
  }

  /** Nobody would read the reply to a call of an agent that is about to be interrupted, so such a call is not sent. */
  private passToMeter(request: IncomingMessage, response: ServerResponse): void {
    const { prompt } = this;
    const isTurn = request.method === 'POST' && !request.url?.includes('/count_tokens') && this.hasToken(request);
    if (isTurn && (prompt.mustInterrupt || !prompt.takeTurn())) {
      this.held.add(response.on('close', () => this.held.delete(response)));
      request.resume();
      return;
    }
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

  private hasToken({ headers }: IncomingMessage): boolean {
    const token = Buffer.from(this.token);
    return [headers.authorization?.replace(/^Bearer /i, ''), headers['x-api-key']]
      .map((given) => Buffer.from(`${given}`))
      .some((given) => given.length === token.length && timingSafeEqual(given, token));
  }
}
