import type { Command } from 'commander';
import type { Nightyard } from '../index.js';
import { printProgress } from './output.js';

export function addMcpCommand(program: Command, yard: Nightyard): void {
  program
    .command('mcp')
    .description('serve a coding assistant over MCP, on stdin and stdout')
    .action(async () => {
      if (process.stdin.isTTY)
        printProgress("This is an MCP server. Add it to your assistant's list of servers. Ctrl-C stops it.");
      const { serve } = await import('../mcp/server.js');
      await serve(yard, { version: program.version() ?? '', onProgress: printProgress });
    });
}
