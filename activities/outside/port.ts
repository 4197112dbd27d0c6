import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { McpServer } from '@agentclientprotocol/sdk';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ExternalTool } from '../tools/tool.js';
import type { Prompt } from './prompt.js';
import { hasToken } from './token.js';
import { SERVER_NAME, serverOf } from './tools.js';

const MCP_PATH = '/mcp';

/** Joins its input and output to our port, whose every tunnel leads to our MCP server. It needs only bash, which every sandbox has. */
const STDIO_BRIDGE = `exec 3<> "/dev/tcp/127.0.0.1/$PORT" || exit
printf 'CONNECT mcp:0 HTTP/1.1\\r\\nHost: mcp\\r\\nAuthorization: Bearer %s\\r\\n\\r\\n' "$TOKEN" >&3
cat <&3 &
cat >&3
kill $!`;

/** What serves an agent's requests while it works on one prompt. */
export interface Handler {
  prompt: Prompt;
  tools: ExternalTool[];
  passToMeter(request: IncomingMessage, response: ServerResponse): void;
}

/**
 * The one port that an outside agent's process is given. It leads to the meter and our MCP tools. The port is on the host's
 * loopback, which other programs can reach too, so each request needs the token of this process.
 */
export class Port {
  readonly token = `nightyard-${randomBytes(24).toString('hex')}`;
  /** Between two prompts there is none, and every request is dropped. */
  handler: Handler | undefined;
  private readonly sockets = new Set<Duplex>();
  private readonly server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });

  private constructor() {
    const newServer = () =>
      serverOf(() => {
        if (!this.handler) throw new Error('The tools can be used only during a prompt.');
        return this.handler;
      });
    const serveMcp = getRequestListener((request) => createMcpHandler(newServer).fetch(request), {
      overrideGlobalObjects: false,
    });
    this.server.on('connection', (socket) => this.sockets.add(socket.on('close', () => this.sockets.delete(socket))));
    this.server.on('request', (request, response) => {
      if (!this.handler) response.destroy();
      else if (request.url !== MCP_PATH) this.handler.passToMeter(request, response);
      else if (hasToken(request, this.token)) void serveMcp(request, response);
      else response.writeHead(401).end();
    });
    this.server.on('connect', (request, socket, head) => {
      socket.on('error', () => {});
      if (!hasToken(request, this.token)) return void socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
      socket.unshift(head);
      serveStdio(newServer, { transport: new StdioServerTransport(socket, socket) });
    });
  }

  static async open(): Promise<Port> {
    const port = new Port();
    await once(port.server.listen(0, '127.0.0.1'), 'listening');
    return port;
  }

  get number(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get url(): string {
    return `http://127.0.0.1:${this.number}`;
  }

  /** How the agent reaches our tools. Every agent can start a program, and some can use HTTP. */
  mcpServer(overHttp: boolean): McpServer {
    const name = SERVER_NAME;
    const headers = [{ name: 'Authorization', value: `Bearer ${this.token}` }];
    if (overHttp) return { type: 'http', name, url: this.url + MCP_PATH, headers };
    const env = Object.entries({ PORT: `${this.number}`, TOKEN: this.token }).map(([name, value]) => ({ name, value }));
    return { name, command: '/usr/bin/env', args: ['bash', '-c', STDIO_BRIDGE], env };
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
