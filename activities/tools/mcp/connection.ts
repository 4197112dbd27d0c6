import type { Client } from '@modelcontextprotocol/client';
import type { McpServer } from '../../../core/config/secrets.js';
import type { BuildContext } from '../../../core/context/build-context.js';
import { BlockedError, messageOf } from '../../../core/system/errors.js';
import { httpFetch } from '../../../core/system/http.js';

const IDLE_MS = 60_000;
const KEPT_STDERR = 1000;

type Work<T> = (client: Client) => Promise<T>;

interface Connection {
  client: Promise<Client>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** A server may keep state between calls, and be slow to start, so it stays connected while it is in use. */
const connections = new Map<string, Connection>();

async function connect({ settings, services, id }: BuildContext, name: string, server: McpServer): Promise<Client> {
  // Most workers never need the SDK, and it is a good part of an idle one's memory.
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const { path: PATH, home: HOME, toolchain } = settings.user;
  const transport =
    'url' in server
      ? new StreamableHTTPClientTransport(new URL(server.url), {
          fetch: httpFetch,
          requestInit: { headers: server.headers },
        })
      : new StdioClientTransport({
          command: server.command,
          args: server.args,
          stderr: 'pipe',
          env: { ...toolchain, PATH, HOME, ...server.env },
          cwd: services.home.build(id).root,
        });
  let stderr = '';
  if ('stderr' in transport)
    transport.stderr?.on('data', (chunk) => {
      stderr = `${stderr}${chunk}`.slice(-KEPT_STDERR);
    });
  const client = new Client({ name: 'nightyard', version: '1' });
  try {
    await client.connect(transport, { timeout: settings.timeouts.commandMs });
    return client;
  } catch (error) {
    await transport.close().catch(() => {});
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const problem = `The MCP server "${name}" cannot be reached: ${messageOf(error)}${cause}\n${stderr.trim()}`;
    throw new BlockedError(`${problem.trimEnd()}\nFix or remove it under mcpServers in config.json, then retry.`);
  }
}

/** Runs `work` with one of the user's MCP servers. If the server cannot be reached, the build opens a card. */
export async function withServer<T>(build: BuildContext, name: string, server: McpServer, work: Work<T>) {
  const key = JSON.stringify([build.id, name, server]);
  const connection = connections.get(key) ?? { client: connect(build, name, server), users: 0 };
  const forget = () => connections.get(key) === connection && connections.delete(key);
  connections.set(key, connection);
  clearTimeout(connection.idle);
  connection.users++;
  const client = await connection.client.catch((error: unknown) => {
    forget();
    throw error;
  });
  client.onclose = forget;
  try {
    return await work(client);
  } finally {
    if (--connection.users === 0)
      connection.idle = setTimeout(() => forget() && void client.close().catch(() => {}), IDLE_MS).unref();
  }
}

/** A server's process would keep a worker from ending. */
export async function closeServers(): Promise<void> {
  await Promise.allSettled([...connections.values()].map(async ({ client }) => (await client).close()));
}
