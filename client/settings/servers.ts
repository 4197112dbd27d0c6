import { z } from 'zod';
import { looksSecret, type McpServer } from '../../core/config/secrets.js';
import type { Environment } from '../../worker/installation.js';
import { InputError } from '../errors.js';
import { word, words } from '../input/values.js';

export const text = z.union([z.string(), z.number(), z.boolean()], 'must be text, in quotes').transform(String);
const texts = z.record(z.string(), text);

/** The form that other MCP clients use, so that an entry can be copied from one. */
export const mcpServer = z
  .strictObject({
    type: z.enum(['stdio', 'http', 'streamable-http']),
    command: word,
    args: z.array(text),
    env: texts,
    url: word,
    headers: texts,
    tools: words,
    roles: z.array(z.enum(['researcher', 'implementer'])),
  })
  .partial()
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'needs either "command" or "url"');

/** Fills in each `${NAME}` from this shell. Returns the servers, and the values in them that must be masked. */
export function resolveServers(
  given: Record<string, z.output<typeof mcpServer>>,
  env: Environment,
  earlier: Record<string, McpServer> = {},
): { servers: Record<string, McpServer>; masked: string[] } {
  const servers: Record<string, McpServer> = {};
  const masked: string[] = [];
  for (const [name, entry] of Object.entries(given)) {
    const { command = '', args = [], env: variables = {}, url, headers = {}, tools, roles } = entry;
    const unset: string[] = [];
    const fill = (value: string) =>
      value.replace(/\$\{(\w+)\}/g, (_, variable: string) => {
        const found = env[variable];
        if (found === undefined) unset.push(variable);
        else if (looksSecret(variable, found)) masked.push(found);
        return found ?? '';
      });
    const fillEach = (values: Record<string, string>) => {
      const filled = Object.entries(values).map(([key, value]) => [key, fill(value)] as const);
      for (const [key, value] of filled)
        if (looksSecret(key, value)) masked.push(value.replace(/^(Bearer|Basic) /i, ''));
      return Object.fromEntries(filled);
    };
    const server: McpServer = url
      ? { url: fill(url), headers: fillEach(headers), tools, roles }
      : { command: fill(command), args: args.map(fill), env: fillEach(variables), tools, roles };
    // The shell that answers a card may lack variables that the shell which started the build had.
    const kept = unset.length > 0 ? earlier[name] : server;
    if (!kept)
      throw new InputError(
        `mcpServers.${name} in config.json needs the variable ${unset[0]}, which is not set. Set it, or remove the server.`,
      );
    if ('url' in kept && !(URL.canParse(kept.url) && /^https?:/i.test(kept.url)))
      throw new InputError(`mcpServers.${name}.url in config.json must be a URL that starts with http:// or https://.`);
    servers[name] = kept;
  }
  return { servers, masked };
}
