import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import type { BuildContext } from '../../../core/context/build-context.js';
import { BlockedError, messageOf } from '../../../core/system/errors.js';
import type { Agent } from '../../../workflows/schemas/agent.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { type ExternalTool, refuse } from '../tool.js';
import { withServer } from './connection.js';

// The tools of the user's MCP servers, as an agent has them.

const MAX_TOOLS = 60;
/** Some providers take no more than 128 tools in a request, and the agent has some of its own. */
const MAX_OF_ALL_SERVERS = 120;

const keyOf = ({ id }: Agent) => `${id}/server-tools`;

/** A server is outside the sandbox. Many servers annotate nothing, so only the tools that declare that they write are left out. */
const saysItWrites = ({ annotations: hints }: Tool) =>
  hints?.readOnlyHint === false || (hints?.destructiveHint === true && !hints.readOnlyHint);

/** The names of the servers that the user lets a role use. */
export const serversFor = ({ secrets }: BuildContext, role: 'researcher' | 'implementer'): string[] =>
  Object.entries(secrets.mcpServers ?? {}).flatMap(([name, { roles = ['researcher'] }]) =>
    roles.includes(role) ? name : [],
  );

async function listOffered(build: BuildContext, name: string): Promise<Tool[]> {
  const server = build.secrets.mcpServers?.[name];
  const all: Tool[] = [];
  if (server)
    await withServer(build, name, server, async (client) => {
      let cursor: string | undefined;
      do {
        const page = await client.listTools(cursor ? { cursor } : undefined, { signal: build.signal });
        all.push(...page.tools);
        cursor = page.tools.length > 0 ? page.nextCursor : undefined;
      } while (cursor && all.length < 10 * MAX_TOOLS);
    });
  const unknown = server?.tools?.filter((wanted) => !all.some((tool) => tool.name === wanted)) ?? [];
  if (unknown.length > 0)
    throw new BlockedError(
      `The MCP server "${name}" has no tool ${unknown.join(', ')}. It has: ${all.map((tool) => tool.name).join(', ')}.\nFix its "tools" in config.json, then retry.`,
    );
  return all.filter((tool) => server?.tools?.includes(tool.name) ?? !saysItWrites(tool)).slice(0, MAX_TOOLS);
}

/** Stores an agent's tools, which must not change between its requests. Returns their names. */
export async function offerServers(build: BuildContext, agent: Agent, servers: string[]): Promise<string[]> {
  if (servers.length === 0) return [];
  const offered: (Tool & { server: string })[] = [];
  for (const server of servers)
    offered.push(...(await listOffered(build, server)).map((tool) => ({ ...tool, server })));
  if (offered.length > MAX_OF_ALL_SERVERS)
    throw new BlockedError(
      `The MCP servers ${servers.join(', ')} offer ${offered.length} tools, and an agent can have ${MAX_OF_ALL_SERVERS}.\nList the ones that it needs under their "tools" in config.json, then retry.`,
    );
  const taken = new Set<string>();
  const tools = offered.map(
    ({ server, name: own, description = '', inputSchema: { $schema: _, ...schema } }, index) => {
      const plain = `mcp_${servers.length > 1 ? `${server}_` : ''}${own}`.replace(/[^\w-]/g, '_').slice(0, 60);
      const unique = taken.has(plain) ? `${plain}_${index}` : plain;
      taken.add(unique);
      const parameters = { properties: {}, ...schema };
      return { server, own, name: unique, description: truncate(description, 1000), parameters };
    },
  );
  await build.write('server-tools', keyOf(agent), build.maskIn({ tools }));
  return [...taken];
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type} left out]`;
  });
  return parts.join('\n') || JSON.stringify(structuredContent ?? '(no output)');
}

export async function serverTools(build: BuildContext, agent: Agent): Promise<ExternalTool[]> {
  const { server: only = '', tools = [] } =
    (await build.ledger.content.get(build.id, 'server-tools', keyOf(agent))) ?? {};
  return tools.map(({ server: name = only, own, ...spec }) => ({
    spec,
    async run(input, limit) {
      const server = build.secrets.mcpServers?.[name];
      if (!server) return refuse('the user has removed this server.');
      return withServer(build, name, server, async (client) => {
        try {
          const options = { signal: build.signal, timeout: build.settings.timeouts.commandMs };
          const result = await client.callTool({ name: own, arguments: input }, options);
          return { text: await build.excerpt(build.mask(textOf(result)), limit), failed: result.isError === true };
        } catch (error) {
          build.signal.throwIfAborted();
          return refuse(truncate(build.mask(messageOf(error)), 2000));
        }
      });
    },
  }));
}
