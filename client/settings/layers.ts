import { existsSync } from 'node:fs';
import { z } from 'zod';
import { APIS } from '../../core/config/settings.js';
import { ROLE_EFFORTS } from '../../core/models/effort.js';
import { isRecord, withoutUndefined } from '../../core/system/collections.js';
import { type Environment, type Installation, pick } from '../../worker/installation.js';
import { CATEGORIES } from '../../workflows/schemas/learning.js';
import { projectPath } from '../../workflows/schemas/plan.js';
import { browserStep, route } from '../../workflows/schemas/surface.js';
import { TIERS } from '../../workflows/schemas/vocabulary.js';
import { type Located, parseData, validate } from '../input/data.js';
import { readText } from '../input/text.js';
import * as values from '../input/values.js';
import { agentEntries } from './agents.js';
import { mcpServer } from './servers.js';
import { githubShape, jiraShape } from './trackers.js';

const MAX_SETTINGS_BYTES = 2 ** 20;

const modelFields = {
  model: values.word,
  endpoint: values.endpoint,
  api: values.choice(APIS),
  /** The variable that holds the endpoint's key. */
  keyVariable: values.word,
  price: values.price,
  contextWindow: values.count(1024, 100_000_000),
  reasoningEffort: values.word,
  images: values.flag,
};

const tier = z
  .preprocess((given) => (typeof given === 'string' ? { model: given } : given), z.strictObject(modelFields).partial())
  .optional();

/** These settings fit on one line, so each can also be an environment variable. */
const simpleFields = {
  ...modelFields,
  outputLimit: values.count(256, 1_000_000),
  agent: values.word,
  profile: values.choice(['supervised', 'bounded', 'autonomous']),
  pipeline: values.choice(['auto', 'quick', 'full']),
  budget: values.cap,
  timeout: values.duration,
  parallel: values.count(1, 64),
  unattended: values.flag,
  deliver: values.choice(['branch', 'merge', 'pr']),
  follow: values.flag,
  followWait: values.duration,
  checks: values.words,
  setup: z.string().trim(),
  testReports: values.words.pipe(
    z.array(projectPath.refine((path) => !/(^|\/)\.\.(\/|$)/.test(path), 'must stay within the project')),
  ),
  sandbox: values.choice(['auto', 'none']),
  lfs: values.choice(['pointers']),
  maxFileMegabytes: values.count(1, 1000),
  webhook: values.httpUrl,
  implementerTurns: values.count(1, 1_000_000),
  otherTurns: values.count(1, 1_000_000),
  commandTimeout: values.deadline,
  checkTimeout: values.deadline,
  memoryLimit: values.size,
  processLimit: values.count(20, 1_000_000),
  diskLimit: values.size,
  slowCheck: values.deadline,
  proofTimeout: values.duration,
  idleTimeout: values.deadline,
  callTimeout: values.deadline,
  heartbeatTimeout: values.deadline,
  historyEvents: values.count(100, 8000),
  cleanup: values.flag,
  audit: values.flag,
  qualityRounds: values.count(0, 50),
  overwritePlans: values.flag,
  spotChecks: values.flag,
  devServer: values.word,
  devPort: values.count(1, 65_535),
  browser: values.word,
  trackerWait: values.duration,
};

const cadence = values.choice(['daily', 'weekly', 'disabled']);
export const selfReviewShape = z
  .strictObject({
    light: cadence,
    deep: cadence,
    autonomy: values.choice(['propose', 'apply_local', 'apply_push']),
    budget: values.cap,
  })
  .partial();

const layerShape = z
  .strictObject({
    ...simpleFields,
    models: z.strictObject({ economy: tier, standard: tier, premium: tier }),
    roleEfforts: z.strictObject(
      Object.fromEntries(Object.keys(ROLE_EFFORTS).map((role) => [role, values.word.optional()])),
    ),
    allow: values.words,
    /** `init --write` found the file's setup and checks, or only its checks; the user did not choose them. */
    detected: z.literal([true, false, 'checks']),
    lessonFiles: z.strictObject(Object.fromEntries(CATEGORIES.map((category) => [category, projectPath.optional()]))),
    routes: z.array(route).max(20),
    signIn: z.strictObject({ route, steps: z.array(browserStep.strict()).max(12), expect: values.word.optional() }),
    github: githubShape,
    jira: jiraShape,
    mcpServers: z.record(z.string(), mcpServer),
    agents: agentEntries,
    repos: z.record(z.string(), z.strictObject({ allow: values.words, selfReview: selfReviewShape }).partial()),
    selfReview: selfReviewShape,
  })
  .partial();

/** The settings from one source. */
export type Layer = z.output<typeof layerShape>;
export type ModelLayer = Pick<Layer, keyof typeof modelFields>;

/** The first layer that has a setting gives it. */
export const mergeLayers = <T extends object>(layers: T[]): T =>
  Object.assign({}, ...layers.map(withoutUndefined).reverse());

export function flagLayer(options: object): Layer {
  const flagOf = (name: string) => (name === 'checks' ? 'check' : name);
  return validate(layerShape, {
    value: withoutUndefined(options),
    where: ([name = '', ...rest]) =>
      `--${[flagOf(String(name)), ...rest.filter((key) => typeof key === 'string')].join('.')}`,
  });
}

const variableOf = (name: string) => `NIGHTYARD_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** The variables that `environmentLayer` reads, except for the webhook, which is a secret. */
export function settingVariables(env: Environment): Record<string, string> {
  const settings = [...Object.keys(simpleFields), ...TIERS.map((each) => `model_${each}`)];
  const names = settings.filter((setting) => setting !== 'webhook').map(variableOf);
  return pick(env, new RegExp(`^(${names.join('|')}|(OPENAI|ANTHROPIC)_BASE_URL)$`));
}

export function environmentLayer(env: Environment): Layer {
  const names = (setting: string) =>
    setting === 'endpoint' ? [variableOf(setting), 'OPENAI_BASE_URL'] : [variableOf(setting)];
  const nameOf = (setting: string) => names(setting).find((name) => env[name]) ?? '';
  const models = withoutUndefined(
    Object.fromEntries(TIERS.map((each) => [each, env[`NIGHTYARD_MODEL_${each.toUpperCase()}`] || undefined])),
  );
  const isAnthropic = !nameOf('endpoint') && env.ANTHROPIC_BASE_URL;
  const anthropic = isAnthropic && {
    endpoint: env.ANTHROPIC_BASE_URL,
    api: env.NIGHTYARD_API || 'messages',
    keyVariable: env.NIGHTYARD_KEY_VARIABLE || 'ANTHROPIC_API_KEY',
  };
  const value = withoutUndefined({
    ...Object.fromEntries(Object.keys(simpleFields).map((setting) => [setting, env[nameOf(setting)]])),
    ...anthropic,
    models,
  });
  return validate(layerShape, {
    value,
    where: ([setting]) =>
      nameOf(String(setting)) || (setting === 'endpoint' ? 'ANTHROPIC_BASE_URL' : 'NIGHTYARD_MODEL_*'),
  });
}

/** Parses a settings file, and drops the `$schema` key that editors use. */
function parseSettings(text: string, name: string): Located {
  const { value, where } = parseData(text, name);
  const hasSchema = isRecord(value) && '$schema' in value;
  return { value: hasSchema ? withoutUndefined({ ...value, $schema: undefined }) : value, where };
}

export const readSettingsText = (path: string): Promise<string> =>
  existsSync(path) ? readText(path, MAX_SETTINGS_BYTES) : Promise.resolve('');

export const homeLayer = async (path: string): Promise<Layer> =>
  validate(layerShape, parseSettings(await readSettingsText(path), path));

/** A config.json as it is written, for a file that `homeLayer` has accepted. */
export const readConfigData = async (path: string): Promise<Record<string, unknown>> => ({
  ...(parseSettings(await readSettingsText(path), path).value as object),
});

/** Holds the config.json of a user on another machine, while a worker starts an item that they queued. */
export const QUEUED_CONFIG = 'QUEUED_CONFIG';

/** The settings that only the user can set: the environment, then the home's config.json. */
export async function userLayers({ env, home }: Installation): Promise<[environment: Layer, home: Layer]> {
  const queued = env[QUEUED_CONFIG];
  const config = queued ? validate(layerShape, parseSettings(queued, 'config.json')) : await homeLayer(home.config);
  return [environmentLayer(env), config];
}

/** Any committer can write a repository's file, so it may not set where money, keys, commands or work go. */
const BARRED =
  /^(endpoint|baseUrl|api|apiKey|key|keyVariable|prices?|budget|profile|unattended|deliver|follow|followWait|webhook|sandbox|allow|repos|agents?|mcpServers|overwritePlans|maxFileMegabytes|browser|selfReview|github|jira|trackerWait|(memory|process|disk)Limit)$/;

export function repositoryLayer(text: string, name: string, onProgress: (line: string) => void): Layer {
  const data = parseSettings(text, name);
  const permitted = (value: unknown, path: string[]): unknown => {
    if (!isRecord(value)) return value;
    const kept = Object.entries(value).filter(([key]) => {
      if (BARRED.test(key))
        onProgress(`${data.where([...path, key])}: ignored, since a repository's file may not set it.`);
      return !BARRED.test(key);
    });
    return Object.fromEntries(kept.map(([key, inner]) => [key, permitted(inner, [...path, key])]));
  };
  return validate(layerShape, { ...data, value: permitted(data.value, []) });
}
