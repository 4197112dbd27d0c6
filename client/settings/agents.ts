import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { BUILT_IN_AGENTS, meterVariables } from '../../core/agents/index.js';
import { isDistinctive, looksSecret } from '../../core/config/secrets.js';
import type { OutsideAgent } from '../../core/config/settings.js';
import { InputError } from '../errors.js';
import { flag } from '../input/values.js';
import { text } from './servers.js';

/** The name of our own implementer, for a user whose settings name an outside agent. */
const OWN_IMPLEMENTER = 'nightyard';

const METER_VARIABLES = Object.keys(meterVariables({ origin: '', token: '' }));

const HOLDS_SECRET = 'looks like a secret, and an agent never holds one. Remove it';

/** A limit such as MAX_TOKENS has a secret's name, but is a number. */
const isSecret = (name: string, value: string) =>
  looksSecret(name, value) && isDistinctive(value) && !/^\d+$/.test(value);

/** An option such as --key-file, --key-variable or --auth-method is followed by a path, a variable or plain words. */
const IS_REFERENCE = /^(\.{0,2}\/|~\/|[-$])|^[a-z_-]+$|^[A-Z_]+$/;

/** Looks at each `NAME=value`, `--name value` and URL, also within the script of a wrapper such as `sh -c`. */
function hasSecret(command: string[]): boolean {
  const words = command.flatMap((argument) => argument.replace(/["']/g, '').split(/\s+/));
  return words.some((word, index) => {
    const before = words[index - 1] ?? '';
    const [, name = /^-[^=]+$/.test(before) ? before : '', value = ''] = /^(?:([\w.-]+)=)?(.*)/.exec(word) ?? [];
    return !IS_REFERENCE.test(value) && isSecret(name, value);
  });
}

const variables = z.record(z.string(), text).superRefine((env, context) => {
  for (const [name, value] of Object.entries(env)) {
    const refuse = (message: string) => context.addIssue({ code: 'custom', path: [name], message, input: undefined });
    if (METER_VARIABLES.includes(name)) refuse('is set by Nightyard, and leads to its meter. Remove it');
    else if (isSecret(name, value)) refuse(HOLDS_SECRET);
  }
});

const entry = z
  .strictObject({
    command: z
      .array(text, 'must be a list: the program, then its arguments')
      .refine(([program]) => program?.trim(), 'must name a program')
      .refine(
        ([program = '']) => isAbsolute(program) || !program.includes('/'),
        'must begin with an absolute path, or with the name of a program on the PATH',
      )
      .refine((command) => !hasSecret(command), `has an argument that ${HOLDS_SECRET}`),
    env: variables,
    /** Absolute paths that the program needs and the sandbox would hide, such as the folder that it is installed in. */
    readable: z.array(z.string().startsWith('/', 'must be an absolute path')),
    /** Gives a built-in agent the user's own instructions and skills. */
    personal: flag,
  })
  .partial();

/** `agents` in config.json. An entry with a built-in agent's name adds to that agent. */
export const agentEntries = z.record(z.string(), entry).superRefine((entries, context) => {
  for (const [name, { command, personal }] of Object.entries(entries)) {
    if (BUILT_IN_AGENTS.has(name)) continue;
    if (!command) context.addIssue({ code: 'custom', path: [name], message: 'needs a "command"' });
    if (personal)
      context.addIssue({ code: 'custom', path: [name, 'personal'], message: 'is only for the built-in agents' });
  }
});

/** Finds the agent that `--agent` names. A build keeps the one that it has, if config.json no longer lists it. */
export function resolveAgent(
  name: string | undefined,
  entries: z.output<typeof agentEntries> = {},
  earlier?: OutsideAgent,
): OutsideAgent | undefined {
  if (name === undefined || name === OWN_IMPLEMENTER) return undefined;
  const [record, given] = [BUILT_IN_AGENTS.get(name), Object.hasOwn(entries, name) ? entries[name] : undefined];
  if (record || given) {
    const { command = [], env = {}, readable = [], personal } = given ?? {};
    return { name, command, env, readable, personal: (personal && record?.personal) || [] };
  }
  if (earlier?.name === name) return earlier;
  const known = new Set([...BUILT_IN_AGENTS.keys(), ...Object.keys(entries)]);
  throw new InputError(
    `--agent: there is no agent "${name}". Choose ${[...known].join(', ')} or ${OWN_IMPLEMENTER}, or add it to "agents" in config.json.`,
  );
}
