import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Hono } from 'hono';
import { z } from 'zod';
import { readSecrets, SAVED } from '../../core/config/secrets.js';
import type { Installation } from '../../worker/installation.js';
import type { QueueEntry } from '../../workflows/schemas/queue.js';
import { InputError } from '../errors.js';
import { userSettings } from '../mcp/limits.js';
import type { Nightyard } from '../nightyard.js';
import { userLayers } from '../settings/layers.js';
import { NotConfigured, resolveModels } from '../settings/models.js';
import { readBody } from './body.js';

// The dashboard's process has no keys and no settings in its environment. It adds with what the home has saved.

const NO_KEY =
  'The dashboard cannot see your shell, and no key is saved. Add from a terminal with `nightyard queue add "GOAL"`. If that terminal has no key set, the command asks for one and saves it, and you can then add here too.';

const NO_TOKEN =
  'Your settings deliver pull requests, and the dashboard cannot see the GitHub token in your shell. Add from a terminal with `nightyard queue add "GOAL"`.';

const itemShape = z.strictObject({
  goal: z.string(),
  repo: z.string().optional(),
  after: z.string().optional(),
  id: z.string().optional(),
  budgetUsd: z.number().optional(),
  unattended: z.boolean().optional(),
});

/** The model that an item which is added here gets, unless its repository names another, or why none can be added. */
export type AddingModel = { model: string; endpoint: string } | { problem: string };

async function findModel(installation: Installation): Promise<AddingModel> {
  const { env, home } = installation;
  try {
    if ((await userSettings(installation)).deliver === 'pr') return { problem: NO_TOKEN };
    const { tiers } = await resolveModels(await userLayers(installation), env, readSecrets(home, SAVED).keys);
    return { model: tiers.standard.model, endpoint: tiers.standard.endpoint };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const advice = 'The dashboard cannot see your shell, so add from a terminal with `nightyard queue add "GOAL"`.';
    return { problem: error instanceof NotConfigured ? NO_KEY : `${error.message} ${advice}` };
  }
}

/** The dashboard has no current folder, and a mistyped path must not start a new project. */
function checkRepository(repo: string | undefined): void {
  const isUrl = /^[^/]+:/.test(repo ?? '');
  if (repo === undefined || !(isUrl || isAbsolute(repo)))
    throw new InputError('Give the repository as an absolute path or a URL.');
  if (!isUrl && !existsSync(repo)) throw new InputError(`There is no folder ${repo}. Check the path.`);
}

async function add(yard: Nightyard, { budgetUsd, ...options }: z.output<typeof itemShape>): Promise<QueueEntry> {
  if (options.after === undefined || options.repo !== undefined) checkRepository(options.repo);
  if ((await userSettings(yard.installation)).deliver === 'pr') throw new InputError(NO_TOKEN);
  try {
    // A merge would let whoever has the dashboard's token write to any folder.
    return await yard.queue().add({ ...options, budget: budgetUsd, deliver: 'branch' });
  } catch (error) {
    throw error instanceof NotConfigured ? new InputError(NO_KEY) : error;
  }
}

export function queueRoutes(yard: Nightyard): Hono {
  const app = new Hono();
  app.get('/', async (c) => c.json(await yard.queue().list()));
  app.get('/model', async (c) => c.json(await findModel(yard.installation)));
  app.post('/', async (c) => c.json(await add(yard, await readBody(c, itemShape))));
  app.post('/:id/move', async (c) => {
    await yard.queue().move(c.req.param('id'), (await readBody(c, z.strictObject({ place: z.number() }))).place);
    return c.json({});
  });
  app.post('/:id/remove', async (c) => {
    await yard.queue().remove(c.req.param('id'));
    return c.json({});
  });
  return app;
}
