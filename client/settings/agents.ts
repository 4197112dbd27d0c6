import { z } from 'zod';
import type { OutsideAgent } from '../../core/config/settings.js';
import { InputError } from '../errors.js';
import { text } from './servers.js';

/** One entry of `agents` in config.json. */
export const agentEntry = z.strictObject({
  command: z.array(text, 'must be a list: the program, then its arguments').min(1, 'must name a program'),
  env: z.record(z.string(), text).optional(),
  /** Absolute paths that the program needs and the sandbox would hide, such as the folder that it is installed in. */
  readable: z.array(z.string().startsWith('/', 'must be an absolute path')).optional(),
});

/** Finds the agent that `--agent` names. A build keeps the one that it has, if config.json no longer lists it. */
export function resolveAgent(
  name: string | undefined,
  entries: Record<string, z.output<typeof agentEntry>> = {},
  earlier?: OutsideAgent,
): OutsideAgent | undefined {
  if (name === undefined) return undefined;
  const entry = Object.hasOwn(entries, name) ? entries[name] : undefined;
  if (entry)
    return { name, command: entry.command, env: entry.env ?? {}, readable: entry.readable ?? [], personal: [] };
  if (earlier?.name === name) return earlier;
  const known = Object.keys(entries);
  throw new InputError(
    `--agent: there is no agent "${name}". ${known.length > 0 ? `Choose ${known.join(' or ')}, or add` : 'Add'} it to "agents" in config.json.`,
  );
}
