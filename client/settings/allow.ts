import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { isWithin } from '../../activities/files.js';
import { Checkout } from '../../activities/git/checkout.js';
import { looksSecret } from '../../activities/secrets.js';
import type { Allowances, Repository, UserEnvironment } from '../../activities/settings.js';
import { isLoopback } from '../../activities/workspace/sandbox/gateway.js';
import { type Installation, realPath } from '../../worker/installation.js';
import { stackPorts } from '../../worker/stack/sandbox.js';
import { InputError } from '../errors.js';

export interface AllowContext {
  installation: Installation;
  repository: Pick<Repository, 'location' | 'remote' | 'subdir'>;
  user: UserEnvironment;
  /** The values of variables that were allowed earlier, for a shell that does not have them. */
  earlier: Record<string, string>;
  keys: string[];
}

const MAX_SCANNED_BYTES = 100_000;

/** Sorts each `--allow` into a file, a variable, a host or a local port. */
export async function resolveAllowances(
  given: string[],
  context: AllowContext,
): Promise<{ allow: Allowances; variables: Record<string, string>; masked: string[] }> {
  const { installation, repository, user, earlier, keys } = context;
  const allow: Allowances = { copies: [], paths: [], variables: [], hosts: [], ports: [] };
  const variables: Record<string, string> = {};
  const masked: string[] = [];
  for (const what of new Set(given)) {
    const refuse = (reason: string) => new InputError(`--allow ${what}: ${reason}`);
    const [, host = '', port] = /^(?:https?:\/\/)?((?:\*\.)?[\w.-]+)(?::(\d{1,5}))?\/?$/.exec(what) ?? [];
    const value = /^[A-Za-z_]\w*$/.test(what) ? (installation.env[what] ?? earlier[what]) : undefined;
    const path = what.startsWith('~/')
      ? join(user.home, what.slice(2))
      : resolve(repository.remote ? '.' : join(repository.location, repository.subdir), what);

    if (isLoopback(host)) {
      if (!port || Number(port) < 1 || Number(port) > 65535) throw refuse('name the port, as in localhost:5432.');
      if (stackPorts(installation).includes(Number(port)))
        throw refuse("that is a port of Nightyard's own stack, which no command may reach.");
      allow.ports.push(Number(port));
    } else if (value !== undefined) {
      if (keys.includes(value.trim()) || what.startsWith('NIGHTYARD_'))
        throw refuse(
          'commands never see the keys or settings that Nightyard itself uses. Make another key for them, under another name.',
        );
      allow.variables.push(what);
      variables[what] = value;
    } else if (existsSync(path)) {
      const real = realPath(path);
      const inRepository = !repository.remote && isWithin(repository.location, path);
      if (!inRepository && (isWithin(installation.home.root, real) || isWithin(real, installation.home.root)))
        throw refuse('that would show the Nightyard home, which holds keys. Name something narrower.');
      const copy = relative(repository.location, path);
      if (inRepository && (await new Checkout(repository.location, user.git).isTracked(copy || '.')))
        throw refuse('git tracks that, so commands see it already. Name an ignored file.');
      const text = statSync(real).isFile() && statSync(real).size < MAX_SCANNED_BYTES ? readFileSync(real, 'utf8') : '';
      if (keys.some((key) => key.length >= 8 && text.includes(key)))
        throw refuse(
          'that file holds the key that Nightyard itself uses, which commands never see. Give them a file with another key.',
        );
      masked.push(...secretsIn(text));
      if (inRepository) allow.copies.push(copy);
      else allow.paths.push(path);
    } else if (/^(\*\.)?[a-z\d-]+(\.[a-z\d-]+)+$/i.test(host)) allow.hosts.push(port ? `${host}:${port}` : host);
    else throw refuse('that is no file, no variable that is set, no host and no localhost:PORT.');
  }
  return { allow, variables, masked };
}

/** The values of secret-looking names in a file of `name=value` lines. */
const secretsIn = (text: string): string[] =>
  [...text.matchAll(/^([^=\n#]+)=\s*["']?(.*?)["']?\s*$/gm)].flatMap(([, name = '', value = '']) =>
    looksSecret(name, value) ? value : [],
  );
