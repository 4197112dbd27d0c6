import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { docsServer } from './mcp-docs.js';

await docsServer(process.env.DOCS_KEY).connect(new StdioServerTransport());
