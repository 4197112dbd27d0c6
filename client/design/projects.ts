import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../core/config/home.js';
import { forgetSecrets, writeSecrets } from '../../core/config/secrets.js';
import type { Repository, Settings } from '../../core/config/settings.js';
import { Clone } from '../../core/git/clone.js';
import { readIfPresent, writeAtomically } from '../../core/system/files.js';
import { hash } from '../../core/system/hash.js';
import type { Policy } from '../../workflows/schemas/state.js';
import type { Nanos } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import type { Layer } from '../settings/layers.js';
import { NotConfigured } from '../settings/models.js';
import { policyOf, resolveSettings } from '../settings/resolve.js';
import { userEnvironment } from '../settings/user.js';

const DEFAULT_CAP_USD = 1;
const NO_KEY = 'No model is set up. Set OPENAI_API_KEY or ANTHROPIC_API_KEY, or OPENAI_BASE_URL for a local server.';

export interface AgentSettings {
  settings: Settings;
  policy: Policy;
  capNanos: Nanos;
}

/** A project that `nightyard design` has opened. The dashboard acts only on these, with the settings saved here. */
export interface Project {
  key: string;
  folder: string;
  /** The agent's settings, or the reason why no agent can run. */
  agent: AgentSettings | { problem: string };
}

/** The name under which a project's keys are stored. It cannot clash, since no build id starts with a dot. */
export const secretsOwner = (key: string): string => `.design-${key}`;

const fileOf = (home: Home, key: string) => join(home.folder('design'), `${key}.json`);

/** A batch commits only in a clone of its own, so it has no branch and needs no identity of the user's. */
export const repositoryOf = (location: string, base: string): Repository => ({
  location,
  base,
  remote: false,
  subdir: '',
  branch: '',
  target: null,
  submodules: [],
  lfs: false,
  hooks: null,
  commitConfig: { 'user.name': 'Nightyard', 'user.email': 'nightyard@localhost' },
});

export function findProject(home: Home, key: string): Project {
  const text = /^[0-9a-f]+$/.test(key) ? readIfPresent(fileOf(home, key)) : null;
  if (!text) throw new InputError('This link names no project. Run `nightyard design` in the project for a new one.');
  return JSON.parse(text);
}

export async function registerProject(context: ClientContext, folder: string, flags: Layer): Promise<Project> {
  const { home } = context.installation;
  // Homes may share a ledger, and have projects at the same path.
  const key = hash(`${home.root}\0${folder}`).slice(0, 10);
  const agent = await resolveAgent(context, key, folder, flags).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    forgetSecrets(home, secretsOwner(key));
    const cause = error instanceof NotConfigured ? NO_KEY : error.message;
    return { problem: `${cause} Then run \`nightyard design\` again.` };
  });
  const project = { key, folder, agent };
  writeAtomically(fileOf(home, key), JSON.stringify(project), 0o600, true);
  return project;
}

async function resolveAgent({ installation, onProgress }: ClientContext, key: string, folder: string, given: Layer) {
  const user = userEnvironment(installation);
  const repository = repositoryOf(folder, 'HEAD');
  // Settings are resolved against a clone, and a batch's own does not exist yet.
  const clone = new Clone(join(installation.home.folder('design'), 'empty.git'), repository, user.git);
  if (!existsSync(clone.path)) await Clone.create(clone.path, folder, null, user.git);
  const flags: Layer = { ...given, budget: given.budget ?? DEFAULT_CAP_USD, deliver: 'branch' };
  const resolved = await resolveSettings({ installation, repository, clone, user, flags, onProgress });
  const { keys, masked } = resolved.secrets;
  writeSecrets(installation.home, secretsOwner(key), { keys, masked, variables: {} });
  // The agent runs no command, so it has no use for what builds are allowed.
  const allow = { copies: [], paths: [], variables: [], hosts: [], ports: [] };
  return { settings: { ...resolved.settings, allow }, ...policyOf(resolved, repository, false) };
}
