import { readIfPresent } from '../../core/system/files.js';
import { type Installation, pick } from '../../worker/installation.js';
import { IDENTITY_VARIABLES } from '../start/repository.js';
import { gitCredentials, userEnvironment } from './user.js';

/** What is kept of this shell in order to start builds later: no more than `run` would read. */
export function environmentToKeep(installation: Installation): Record<string, string> {
  const { env, home, daemonEnv } = installation;
  const { toolchain, git } = userEnvironment(installation);
  const named = new Set([...(readIfPresent(home.config)?.match(/\w+/g) ?? []), env.NIGHTYARD_KEY_VARIABLE]);
  return {
    ...Object.fromEntries(Object.entries(pick(env, /./)).filter(([name]) => named.has(name))),
    ...pick(env, /^(NIGHTYARD|OPENAI|ANTHROPIC)_/),
    ...pick(env, IDENTITY_VARIABLES),
    ...toolchain,
    ...git,
    ...gitCredentials(env),
    ...daemonEnv,
  };
}
