import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ModelSettings } from '../core/config/settings.js';
import { Checkout } from '../core/git/checkout.js';
import { lookUpModel } from '../core/models/prices.js';
import { TIERS } from '../workflows/schemas/vocabulary.js';
import type { ClientContext } from './context.js';
import type { StartOptions } from './options.js';
import { type Models, OPENAI } from './settings/models.js';
import { userEnvironment } from './settings/user.js';
import { newId } from './start/names.js';
import { startBuild } from './start/start.js';

const DEMO = new URL('../examples/demo/', import.meta.url);

/** Builds a bundled project for real. Only the model is replayed, and its replies are priced like the default models'. */
export async function startDemo(context: ClientContext, { sandbox }: Pick<StartOptions, 'sandbox'>) {
  const { installation, onProgress } = context;
  const id = newId('demo');
  const repo = join(installation.home.folder('demos'), id);
  cpSync(fileURLToPath(new URL('project', DEMO)), repo, { recursive: true });
  const author = { name: 'Nightyard demo', email: 'demo@example.invalid' };
  await new Checkout(repo, userEnvironment(installation).git).initExample(author);

  const endpoint = new URL('replies.yaml', DEMO).href;
  const tiers: [string, ModelSettings][] = [];
  for (const tier of TIERS) {
    const { price } = (await lookUpModel(OPENAI.models[tier], OPENAI.endpoint)) ?? {};
    if (price)
      tiers.push([tier, { model: `recorded-${tier}`, endpoint, api: 'replay', price, contextWindow: 200_000 }]);
  }
  onProgress('This demo is a real build: git, the sandbox, the tests and the reviews all run.');
  onProgress('Only the model is replayed, from recorded replies. The costs are simulated, and nothing is spent.');
  const goal = readFileSync(new URL('goal.md', DEMO), 'utf8');
  const fixed = {
    profile: 'bounded',
    budget: 2,
    parallel: 4,
    unattended: false,
    deliver: 'branch',
    pipeline: 'auto',
    checks: ['npm test'],
    setup: '',
  } satisfies StartOptions;
  const models = { tiers: Object.fromEntries(tiers) as Models['tiers'], keys: {} };
  return startBuild(context, { id, goal, repo, sandbox, ...fixed }, { models });
}
