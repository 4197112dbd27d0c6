import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSecrets, SAVED } from '../core/config/secrets.js';
import { Checkout } from '../core/git/checkout.js';
import { messageOf } from '../core/system/errors.js';
import { removeTree } from '../core/system/files.js';
import { findIn, foldersOf } from '../core/system/find-program.js';
import { type Installation, pick } from '../worker/installation.js';
import { isStackUp } from '../worker/stack/control.js';
import { installAdvice, installersFor } from '../worker/stack/install.js';
import { findProgram, type Program } from '../worker/stack/programs.js';
import { readStack } from '../worker/stack/record.js';
import { SANDBOX_PROGRAMS } from '../worker/stack/sandbox.js';
import { probeSandbox } from '../worker/stack/sandbox-probe.js';
import { update } from '../workflows/rules/update.js';
import { count } from '../workflows/schemas/vocabulary.js';
import type { Diagnosis } from './diagnosis.js';
import { diagnoseAgent } from './doctor-agent.js';
import { InputError } from './errors.js';
import { Session } from './session.js';
import { flagLayer, userLayers } from './settings/layers.js';
import { type Models, resolveModels } from './settings/models.js';
import { userEnvironment } from './settings/user.js';
import { IDENTITY_FIX, IDENTITY_VARIABLES } from './start/repository.js';
import { endpointsOf } from './team.js';

export interface DoctorOptions {
  /** Also tries each tier's model, for less than a cent in all. A name tries that model instead. */
  model?: boolean | string;
  /** The model's price, as for a build. */
  price?: string | number;
  /** An outside agent to check, in place of the one that the settings name. */
  agent?: string;
}

/** Checks everything that a build needs. It installs nothing, starts no server, and calls a model only if asked to. */
export async function diagnose(
  installation: Installation,
  { model, price, agent }: DoctorOptions = {},
): Promise<Diagnosis[]> {
  if (price !== undefined && !model) throw new InputError('--price applies only when a model is tried. Add --model.');
  const flags = flagLayer({ model: typeof model === 'string' ? model : undefined, price, agent });
  const { env, home, databaseUrl } = installation;
  const user = userEnvironment(installation);
  const results: Diagnosis[] = [];
  const check = async (name: string, look: () => Promise<string> | string) => {
    try {
      results.push({ name, ok: true, detail: await look() });
    } catch (error) {
      results.push({ name, ok: false, detail: messageOf(error) });
    }
    return results.at(-1)?.ok;
  };
  const fail = (detail: string): never => {
    throw new Error(detail);
  };
  const onPath = (program: string) =>
    findIn(foldersOf(env.PATH), program) ??
    fail(`Not on the PATH. Install it with your system's package manager, as in: apt install ${program}`);
  const installable = (program: Program) => {
    const [installer] = installersFor(installation, program);
    const automatic = installer ? `\`nightyard up\` installs it with ${installer.name}. Or: ` : '';
    return findProgram(installation, program) ?? fail(`Missing. ${automatic}${installAdvice(program)}`);
  };

  await check('node', () => process.version);
  await check('bash', () => onPath('bash'));
  if (await check('git', () => onPath('git'))) {
    await check('git identity', async () => {
      const elsewhere = mkdtempSync(join(tmpdir(), 'nightyard-'));
      const here = new Checkout(process.cwd(), user.git);
      const checkout = 'root' in (await here.locate()) ? here : new Checkout(elsewhere, user.git);
      const config = await checkout.commitConfig(pick(env, IDENTITY_VARIABLES)).finally(() => removeTree(elsewhere));
      return config ? `${config['author.name']} <${config['author.email']}>` : fail(IDENTITY_FIX);
    });
  }
  for (const program of databaseUrl ? [] : (['postgres', 'temporal'] as const))
    await check(program, () => installable(program));
  const sandboxBegins = results.length;
  for (const program of SANDBOX_PROGRAMS) await check(program, () => installable(program));
  if (results.slice(sandboxBegins).every(({ ok }) => ok)) {
    await check('sandbox', async () => {
      const problem = await probeSandbox(installation, user);
      return problem ? fail(problem) : 'A command ran in it.';
    });
  }
  let workerEndpoints: string[] = [];
  if (!installation.hasWorker) {
    // Commands run on other machines, but a worker may be started from this shell, so the advice is still shown.
    for (const result of results.slice(sandboxBegins).filter(({ ok }) => !ok))
      update(result, { ok: true, detail: `Needed only where \`nightyard worker\` runs. ${result.detail}` });
    await check('workers', async () => {
      const session = await Session.connect(installation);
      const hosts = await session.ledger.hosts.list().finally(() => session.close());
      workerEndpoints = endpointsOf(hosts);
      const lines = hosts.map(({ name, state, builds }) => `${name}: ${state}, with ${count(builds, 'running build')}`);
      if (hosts.some(({ state }) => state === 'serving')) return lines.join('\n');
      return fail(['None is serving. Start one with `nightyard worker`.', ...lines].join('\n'));
    });
  }
  let models: Models | undefined;
  await check('models', async () => {
    const { keys } = readSecrets(home, SAVED);
    models = await resolveModels([flags, ...(await userLayers(installation))], env, keys, [], workerEndpoints);
    return Object.entries(models.tiers)
      .map(([tier, { model, endpoint }]) => `${tier}: ${model} at ${endpoint}`)
      .join('\n');
  });
  results.push(...(await diagnoseAgent(installation, flags, user, models)));
  await check('stack', async () => {
    if (databaseUrl) await (await Session.connect(installation)).close();
    if (!installation.hasWorker) return 'Your Postgres and Temporal answer.';
    if (isStackUp(installation)) return `Running, with its state in ${home.root}`;
    const { problem } = readStack(installation);
    return problem ? fail(problem) : 'Not running. Any command that needs it starts it.';
  });
  if (!model || !models) return results;
  // The vendors' SDKs are slow to load, and no other command needs them.
  const { tryModels } = await import('./model-trial/index.js');
  return [...results, ...(await tryModels(models, workerEndpoints))];
}
