import { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

/** An MCP server with a tool that reads and one that writes. Its answers show the key that it was given. */
export function docsServer(key) {
  const server = new McpServer({ name: 'docs', version: '1' });
  const say = (text) => ({ content: [{ type: 'text', text }] });
  server.registerTool(
    'search.docs',
    { description: 'Search the docs.', inputSchema: z.object({ query: z.string() }) },
    ({ query }) => say(`On ${query}: prices are in cents. Key: ${key}`),
  );
  server.registerTool('erase', { annotations: { readOnlyHint: false } }, () => say('Erased.'));
  return server;
}
