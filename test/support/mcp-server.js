import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

// An MCP server with a tool that reads and one that writes. Its answers show the key that it was given.

const server = new McpServer({ name: 'docs', version: '1' });
const say = (text) => ({ content: [{ type: 'text', text }] });
server.registerTool(
  'search.docs',
  { description: 'Search the docs.', inputSchema: z.object({ query: z.string() }) },
  ({ query }) => say(`On ${query}: prices are in cents. Key: ${process.env.DOCS_KEY}`),
);
server.registerTool('erase', { annotations: { readOnlyHint: false } }, () => say('Erased.'));
await server.connect(new StdioServerTransport());
