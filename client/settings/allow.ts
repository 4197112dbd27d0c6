import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { isDistinctive, secretsOfFile } from '../../core/config/secrets.js';
import type { Allowances, Repository, UserEnvironment } from '../../core/config/settings.js';
import { Checkout } from '../../core/git/checkout.js';
import { filesBelow, isWithin } from '../../core/system/files.js';
import { isLoopback } from '../../core/system/network.js';
import { type Installation, realPath } from '../../worker/installation.js';
import { stackPorts } from '../../worker/stack/sandbox.js';
import { InputError } from '../errors.js';

interface AllowContext {
  installation: Installation;
  repository: Pick<Repository, 'location' | 'remote' | 'subdir'>;
  user: UserEnvironment;
  /** The values of variables that were allowed earlier, for a shell that does not have them. */
  earlier: Record<string, string>;
  keys: string[];
}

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
      if (Number(port) < 1024)
        throw refuse('the sandbox cannot open a port below 1024. Forward a higher one to it, and allow that.');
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
      for (const { path: name, content } of filesBelow(real)) {
        if (keys.some((key) => isDistinctive(key) && content.includes(key))) {
          throw refuse(
            `${name || 'that file'} holds the key that Nightyard itself uses, which commands never see. Give them a file with another key.`,
          );
        }
        masked.push(...secretsOfFile(join(what, name), content));
      }
      if (inRepository) allow.copies.push(copy);
      else allow.paths.push(path);
    } else if (/^(\*\.)?[a-z\d-]+(\.[a-z\d-]+)+$/i.test(host)) allow.hosts.push(port ? `${host}:${port}` : host);
    else throw refuse('that is no file, no variable that is set, no host and no localhost:PORT.');
  }
  return { allow, variables, masked };
}
