import { basename, dirname } from 'node:path';
import { withDraftClone } from '../core/builds/create.js';
import { masker } from '../core/config/secrets.js';
import { FIXED_PLACEMENT } from '../core/context/placement.js';
import { tryGit } from '../core/git/git.js';
import { EgressProxies } from '../core/sandbox/egress-proxy.js';
import { runCommand } from '../core/system/command.js';
import { upstreamProxy } from '../core/system/network.js';
import type { WorkspaceContext } from '../core/workspace/context.js';
import { sandboxHost } from '../worker/stack/sandbox.js';
import type { ClientContext } from './context.js';
import { type ResolveOptions, resolveCommandSettings } from './settings/resolve.js';
import { prepareSandbox } from './start/prepare.js';

// `init` and `verify` run commands in workspaces as a build does, but in a draft folder, with no model and no stack.

/** Gives `work` an id and a path for a clone. The folder is laid out like a build's, so its workspaces are removed with it. */
export const withDraft = <T>(
  { installation }: ClientContext,
  work: (draft: { id: string; clonePath: string }) => Promise<T>,
): Promise<T> =>
  withDraftClone(installation.home, (clonePath) => work({ id: basename(dirname(clonePath)), clonePath }));

/** Resolves the settings and readies the sandbox, and gives `work` all that a workspace needs. */
export async function withWorkspaces<T>(
  context: ClientContext,
  options: Omit<ResolveOptions, 'installation' | 'onProgress'> &
    Pick<WorkspaceContext, 'id' | 'signal' | 'watchCommand'>,
  work: (build: WorkspaceContext) => Promise<T>,
): Promise<T> {
  const { installation, onProgress } = context;
  const { id, repository, clone, signal, watchCommand } = options;
  const { settings, secrets } = await resolveCommandSettings({ ...options, installation, onProgress });
  await prepareSandbox(context, settings, { runsHere: true });
  const egressProxies = new EgressProxies((host, port) => upstreamProxy(host, port, installation.env));
  const sandbox = sandboxHost(installation);
  const services = { home: installation.home, egressProxies, sandbox, launcher: { tryGit, runCommand } };
  const [mask, placement] = [masker(secrets), FIXED_PLACEMENT];
  try {
    return await work({ id, repository, clone, settings, secrets, mask, signal, services, placement, watchCommand });
  } finally {
    await egressProxies.close();
  }
}
