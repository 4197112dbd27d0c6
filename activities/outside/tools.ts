import { Server, type Tool } from '@modelcontextprotocol/server';
import { STORED } from '../../core/context/build-context.js';
import { inTurn } from '../../core/system/in-turn.js';
import { whileSuspended } from '../../core/system/suspend.js';
import { coerce } from '../agent/coerce.js';
import { resultLimit } from '../agent/run-tools.js';
import { toolSpecs } from '../roles/index.js';
import { Background } from '../tools/background.js';
import { runTool, TOOLS } from '../tools/index.js';
import { serverTools } from '../tools/mcp/servers.js';
import { type ExternalTool, refuse } from '../tools/tool.js';
import type { Prompt } from './prompt.js';

export const SERVER_NAME = 'nightyard';

const READ = `Read a text whose path starts with "${STORED}". offset and limit count lines, from 1.`;

/** The tools that an outside agent lacks: `submit`, `read` for the stored texts that its brief names, and the user's MCP servers. */
export async function toolsFor(prompt: Prompt): Promise<ExternalTool[]> {
  const { build, workspace, step } = prompt;
  const { agent } = prompt.input;
  const own = (await toolSpecs(build, agent)).flatMap((spec): ExternalTool[] => {
    if (spec.name === 'submit') {
      const submit = (result: unknown) =>
        prompt.submit(result, (accept) => whileSuspended(workspace.writer.identity, accept));
      return [{ spec, run: (result) => inTurn(`submit ${build.id} ${agent.id}`, () => submit(result)) }];
    }
    const context = { workspace, step, readOnly: true, background: new Background(build, agent) };
    const run: ExternalTool['run'] = async (input, limit) =>
      `${input.path}`.startsWith(STORED)
        ? runTool(TOOLS.read, input, { ...context, limit })
        : refuse(`this tool reads only paths that start with "${STORED}". Use your own tools for files.`);
    return spec.name === 'read' ? [{ spec: { ...spec, description: READ }, run }] : [];
  });
  return [...own, ...(await serverTools(build, agent))];
}

/**
 * An MCP server for one connection, which may last through several prompts. The tools check their own arguments, so that they
 * answer as they do for our agents.
 */
export function serverOf(current: () => { prompt: Prompt; tools: ExternalTool[] }): Server {
  const server = new Server({ name: SERVER_NAME, version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({
    tools: current().tools.map(({ spec: { name, description, parameters } }) => ({
      name,
      description,
      inputSchema: parameters as Tool['inputSchema'],
    })),
  }));
  server.setRequestHandler('tools/call', async ({ params }) => {
    const { prompt, tools } = current();
    const tool = tools.find(({ spec }) => spec.name === params.name);
    const input = coerce(params.arguments ?? {}, tool?.spec.parameters) as Record<string, unknown>;
    const running = tool?.run(input, resultLimit(prompt.build, prompt.input.agent)).catch((error: unknown) => {
      prompt.fault ??= { error };
      return refuse('the call failed through no fault of yours.');
    });
    const { text, failed } = (await running) ?? refuse(`There is no tool "${params.name}".`);
    return { content: [{ type: 'text', text }], isError: failed === true };
  });
  return server;
}
