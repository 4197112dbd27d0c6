import { join } from 'node:path';
import ms from 'ms';
import { isDistinctive, readSecrets, SAVED, type Secrets } from '../../core/config/secrets.js';
import type { Repository, Settings, UserEnvironment } from '../../core/config/settings.js';
import type { Clone } from '../../core/git/clone.js';
import { lookUpModel } from '../../core/models/prices.js';
import type { Installation } from '../../worker/installation.js';
import { stackPorts } from '../../worker/stack/sandbox.js';
import { workflowTaskTimeout } from '../../workflows/rules/timeouts.js';
import type { Policy } from '../../workflows/schemas/state.js';
import { type Nanos, toNanos } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { resolveAgent } from './agents.js';
import { resolveAllowances } from './allow.js';
import { type Layer, mergeLayers, readSettingsText, repositoryLayer, userLayers } from './layers.js';
import { type Models, OPENAI, PROVIDERS, resolveModels } from './models.js';
import { resolveServers } from './servers.js';
import { gitCredentials, localRegistryPorts } from './user.js';

const PROFILE_CAPS = { supervised: 2, bounded: 10, autonomous: undefined };
const PROFILE_DEPTHS = { supervised: 0, bounded: 1, autonomous: 3 };

/** The layers that no file holds. They are stored, so that a later shell can resolve the settings again. */
export interface Sources {
  flags: Layer;
  environment: Layer;
}

export interface ResolveOptions {
  installation: Installation;
  repository: Repository;
  clone: Clone;
  user: UserEnvironment;
  flags: Layer;
  /** The settings to start from: the same build's earlier ones, or those of the build that `--from` names. */
  earlier?: { settings: Settings; secrets: Secrets } | undefined;
  /** Stands in for the configured models, in the demo. */
  models?: Models | undefined;
  /** Takes no setting or key from the environment, which may be meant for another endpoint than `earlier` has. */
  keepsEndpoint?: boolean | undefined;
  /** Ignores the setup and checks that an earlier `init --write` detected and saved. */
  detectsAgain?: boolean | undefined;
  /** Reads the repository's `nightyard.json` from the base, and not from the checkout. */
  settingsFromBase?: boolean;
  /** The endpoints that the workers have keys for. */
  workerEndpoints?: string[];
  onProgress(line: string): void;
}

export interface Resolved {
  settings: Settings;
  secrets: Secrets;
  given: Layer;
}

/** A flag wins over the environment, that over the repository's nightyard.json, and that over the home's config.json. */
async function readLayers(options: ResolveOptions) {
  const before = options.earlier?.settings.sources as Sources | undefined;
  const allowFlags = [...(before?.flags.allow ?? []), ...(options.flags.allow ?? [])];
  const flags = { ...(await overlay(options.flags, before?.flags)), allow: allowFlags };
  const [inShell, home] = await userLayers(options.installation);
  const now = options.keepsEndpoint ? {} : inShell;
  const environment = {
    ...(await overlay(now, before?.environment)),
    models: { ...before?.environment.models, ...now.models },
  };
  const layers = [flags, environment, await readRepositoryLayer(options), home];
  return { before, now, flags, environment, home, layers, given: mergeLayers<Layer>(layers) };
}

export async function resolveSettings(options: ResolveOptions): Promise<Resolved> {
  const { installation, earlier } = options;
  const read = await readLayers(options);
  const { before, now, layers } = read;
  // Recorded replies are for our own implementer.
  const isRecorded = options.models?.tiers.standard.api === 'replay';
  const agent = isRecorded ? undefined : resolveAgent(read.given.agent, read.given.agents, earlier?.settings.agent);
  const saved = readSecrets(installation.home, SAVED).keys;
  const known = { ...saved, ...earlier?.secrets.keys };
  const foreign = [...Object.keys(saved), before?.environment.endpoint].filter((endpoint) => endpoint !== now.endpoint);
  const env = options.keepsEndpoint ? {} : installation.env;
  const { tiers, keys } = options.models ?? (await resolveModels(layers, env, known, foreign, options.workerEndpoints));
  const { settings, secrets } = await resolveRest(options, read, keys);
  return { settings: { tiers, agent, ...settings }, secrets, given: read.given };
}

/** All settings but the models, for a command that only runs checks. Any key in sight is still kept from the checks. */
export async function resolveCommandSettings(options: ResolveOptions) {
  const { env, home } = options.installation;
  const read = await readLayers(options);
  const variables = [...PROVIDERS.map(({ keyVariable }) => keyVariable), read.given.keyVariable ?? ''];
  const inShell = Object.fromEntries(variables.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  return resolveRest(options, read, { ...readSecrets(home, SAVED).keys, ...inShell });
}

async function resolveRest(
  options: ResolveOptions,
  { flags, environment, home, layers, given }: Awaited<ReturnType<typeof readLayers>>,
  keys: Secrets['keys'],
): Promise<{ settings: Omit<Settings, 'tiers'>; secrets: Secrets }> {
  const { installation, repository, user, earlier } = options;
  const wanted = [...flags.allow, ...(home.allow ?? []), ...(home.repos?.[repository.location]?.allow ?? [])];
  // Whoever answers a colleague's card need not have the values that the workers have.
  const elsewhere = installation.hasWorker ? [] : (earlier?.settings.allow.variables ?? []);
  const earlierValues = { ...Object.fromEntries(elsewhere.map((name) => [name, ''])), ...earlier?.secrets.variables };
  const context = { installation, repository, user, earlier: earlierValues, keys: Object.values(keys) };
  const { allow, variables, masked } = await resolveAllowances(wanted, context);
  // What the repository holds already, such as the sample password of its .env.example, is no secret.
  const unpublished: string[] = [];
  for (const value of new Set(masked.filter(isDistinctive)))
    if (!(await options.clone.holdsText(repository.base, value))) unpublished.push(value);
  const mcp = resolveServers(given.mcpServers ?? {}, installation.env, earlier?.secrets.mcpServers);
  const registryPorts = localRegistryPorts(user).filter((port) => !stackPorts(installation).includes(port));

  // A webhook's URL is a credential, so it stays out of the ledger.
  const sources: Sources = {
    flags: { ...flags, webhook: undefined, mcpServers: undefined },
    environment: { ...environment, webhook: undefined },
  };
  const timeouts = {
    commandMs: given.commandTimeout ?? ms('2m'),
    checkMs: given.checkTimeout ?? ms('30m'),
    slowCheckMs: given.slowCheck ?? ms('2m'),
    idleMs: given.idleTimeout ?? ms('10m'),
    callMs: given.callTimeout ?? ms('1h'),
    proofMs: given.proofTimeout,
  };
  const { spotChecks = true, devServer, devPort, browser, routes, signIn } = given;
  return {
    settings: {
      outputLimit: given.outputLimit ?? 16_384,
      roleEfforts: given.roleEfforts,
      unattended: given.unattended ?? false,
      checks: given.checks,
      ...(layers.find(({ checks }) => checks)?.detected && { checksWereDetected: true }),
      setup: given.setup,
      testReports: given.testReports,
      sandbox: given.sandbox ?? 'auto',
      spot: spotChecks ? { devServer, devPort, browser, routes, signIn } : undefined,
      allow,
      registryPorts,
      timeouts,
      limits: { memory: given.memoryLimit, processes: given.processLimit, disk: given.diskLimit },
      maxFileMegabytes: given.maxFileMegabytes,
      user,
      sources,
    },
    secrets: {
      keys,
      variables,
      git: gitCredentials(installation.env, earlier?.secrets.git),
      mcpServers: mcp.servers,
      trackers: earlier?.secrets.trackers,
      masked: [...unpublished, ...mcp.masked, ...Object.values(earlier?.secrets.keys ?? {})],
      webhook: given.webhook ?? earlier?.secrets.webhook,
    },
  };
}

/** Lays new settings over earlier ones. A new model keeps the earlier price only if it has no published one. */
async function overlay(now: Layer, before: Layer = {}): Promise<Layer> {
  const isAnother =
    now.model !== undefined &&
    now.model !== before.model &&
    (await lookUpModel(now.model, now.endpoint ?? before.endpoint ?? OPENAI.endpoint));
  return mergeLayers([now, isAnother ? { ...before, price: undefined, contextWindow: undefined } : before]);
}

async function readRepositoryLayer(options: ResolveOptions): Promise<Layer> {
  const { repository, clone, onProgress, detectsAgain, settingsFromBase } = options;
  const { location, remote, subdir, base } = repository;
  for (const folder of new Set([subdir, ''])) {
    const name = remote ? 'nightyard.json' : join(location, folder, 'nightyard.json');
    const inClone = clone.fromRoot(`${folder}nightyard.json`);
    const text = remote || settingsFromBase ? await clone.read(base, inClone) : await readSettingsText(name);
    if (!text) continue;
    const layer = repositoryLayer(text.replace(/^\ufeff/, ''), name, onProgress);
    if (!detectsAgain || !layer.detected) return layer;
    return { ...layer, checks: undefined, setup: layer.detected === 'checks' ? layer.setup : undefined };
  }
  return {};
}

/** Returns the profile that the settings select, and its cap in dollars if it has one. */
export function profileOf(given: Layer) {
  const { unattended = false, profile = unattended ? 'bounded' : 'supervised', budget = PROFILE_CAPS[profile] } = given;
  return { unattended, profile, budget };
}

/** Returns the cap, and the settings that the workflow reads. */
export function policyOf(
  { given, settings, secrets }: Resolved,
  repository: Repository,
  newProject: boolean,
): { policy: Policy; capNanos: Nanos } {
  const { unattended, profile, budget } = profileOf(given);
  const { deliver = newProject ? 'merge' : 'branch', heartbeatTimeout = ms('10s'), historyEvents = 1000 } = given;
  if (budget === undefined) throw new InputError('The autonomous profile has no cap of its own. Give --budget USD.');
  if (repository.lfs && given.lfs !== 'pointers')
    throw new InputError(
      'The repository keeps files in Git LFS. Nightyard does not run git-lfs, so its workspaces would hold only their pointers. If the work and the checks can do without those files, add --lfs pointers.',
    );
  if (deliver === 'merge' && !repository.target)
    throw new InputError('--deliver merge needs a branch to merge into. Check one out, or name it with --base.');
  return {
    capNanos: toNanos(budget),
    policy: {
      supervised: profile === 'supervised',
      unattended,
      deliver,
      newProject,
      remote: repository.remote,
      parallel: given.parallel ?? 4,
      cardTimeoutMs: given.timeout ?? ms('24h'),
      maxTurns: { implementer: given.implementerTurns ?? 2000, other: given.otherTurns ?? 200 },
      heartbeatMs: heartbeatTimeout,
      taskTimeoutMs: workflowTaskTimeout(heartbeatTimeout, historyEvents),
      historyEvents,
      searchAttributes: false,
      webhook: secrets.webhook !== undefined,
      pipeline: given.pipeline ?? 'auto',
      depth: PROFILE_DEPTHS[profile],
      shares: profile === 'autonomous',
      rulings: true,
      learns: true,
      proves: true,
      ...(settings.agent && { outsideAgent: true }),
      cleanup: given.cleanup,
      audit: given.audit,
      qualityRounds: given.qualityRounds ?? 5,
    },
  };
}
