import type { NewBuild } from '../../core/builds/create.js';
import { type Environment, type Installation, pick } from '../../worker/installation.js';
import type { StartOptions } from '../options.js';
import { homeLayer, QUEUED_CONFIG, readConfigData, settingVariables } from '../settings/layers.js';
import { gitCredentials, userEnvironment } from '../settings/user.js';
import { JIRA, TRACKER_VARIABLES } from '../trackers/settings.js';
import type { UserSettings } from './request.js';

// An item from a machine that runs no worker is started by any worker. That must give the build which `run` would have given
// on the user's machine: the user's identity and settings, and none of the worker's secrets but those that it shares.

/** What `run` would read on this machine, without its secrets. */
export async function describeUser(
  installation: Installation,
  { repository, settings }: NewBuild,
  options: StartOptions,
): Promise<UserSettings> {
  const { env } = installation;
  const { webhook, mcpServers, ...config } = await readConfigData(installation.home.config);
  const identity = ['author', 'committer'].flatMap((who) =>
    ['name', 'email'].map((part) => [`GIT_${who}_${part}`.toUpperCase(), repository.commitConfig[`${who}.${part}`]]),
  );
  const keyVariables = [...JSON.stringify([options, config]).matchAll(/"keyVariable":"(\w+)"/g)].map(
    ([, name]) => name,
  );
  // These are empty, and so do not reach a value of the worker's that has the same name.
  const secret = [...settings.allow.variables, ...keyVariables, env.NIGHTYARD_KEY_VARIABLE ?? []].flat();
  const variables = {
    ...Object.fromEntries(secret.map((name) => [name, ''])),
    ...Object.fromEntries(JIRA.project.map((name) => [name, env[name] ?? ''])),
    ...settingVariables(env),
    ...Object.fromEntries(identity),
  };
  return { variables, config };
}

/** The environment in which this worker starts such an item. Its tokens go only to its own trackers, so their addresses stay. */
export async function environmentOfUser(
  worker: Installation,
  { variables, config }: UserSettings,
): Promise<Environment> {
  const { env, daemonEnv, home } = worker;
  const { toolchain, git } = userEnvironment(worker);
  const { github, jira: { url, email } = {} } = await homeLayer(home.config);
  const jira = { ...(config.jira as object | undefined), url, email };
  const needed: Environment = {
    ...toolchain,
    ...git,
    ...gitCredentials(env),
    ...pick(env, TRACKER_VARIABLES),
    ...daemonEnv,
  };
  // A card's answer can allow a shared variable after the item was added. And starting may need one, such as GITHUB_TOKEN.
  const shared = env.NIGHTYARD_SHARED_VARIABLES?.match(/\w+/g) ?? [];
  return {
    ...needed,
    ...variables,
    ...Object.fromEntries(shared.map((name) => [name, variables[name] || needed[name] || ''])),
    NIGHTYARD_LOCAL_WORKER: 'off',
    [QUEUED_CONFIG]: JSON.stringify({ ...config, github, jira }),
  };
}
