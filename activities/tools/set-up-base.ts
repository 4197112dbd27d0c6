import { setTimeout as sleep } from 'node:timers/promises';
import type { BuildContext } from '../../core/context/build-context.js';
import { BoundedMap } from '../../core/system/collections.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { ensureSetupAt } from '../checks/setup.js';

/** Unpacking a saved setup takes less than this. An agent goes on without one that takes longer. */
const PATIENCE_MS = 5000;

/** For each workspace that this worker has tried to set up, the wait for that. A failure is not tried again. */
const tries = new BoundedMap<Promise<unknown>>(1000);

/**
 * Returns the base with its dependencies, for an agent whose own copy has none, or nothing if it is not ready. It is
 * the workspace of the base's checks, from the moment that their setup has passed. If their results were remembered from
 * an earlier build there is no such workspace, so another is made when an agent first looks.
 */
export async function findSetUpBase(own: Workspace): Promise<Workspace | undefined> {
  const { build, access } = own;
  const names = [workspaceNames.baseChecks(), workspaceNames.baseSetUp()];
  const findReady = () =>
    names
      .map((name) => new Workspace(build, name, { ...access, visitor: own }))
      .find(({ setupMark }) => setupMark.inputs !== undefined);
  const tried = await build.latest('base-commands');
  // File tools run outside the sandbox, so they must not follow paths that a model's code may be changing meanwhile.
  if (!tried && (build.repository.ownBase !== true || (await build.latest('proposed-commands')))) return undefined;
  if (!findReady() && tried?.setup.length) await setUp(build);
  return findReady();
}

function setUp(build: BuildContext): Promise<unknown> {
  // It may outlast the tool call that began it.
  const workspace = new Workspace(build.withSignal(build.services.draining), workspaceNames.baseSetUp());
  const { base } = build.repository;
  const attempt = () => workspace.create(base).then(() => ensureSetupAt(workspace, base, base));
  const wait =
    tries.get(workspace.root) ?? Promise.race([attempt().catch(() => {}), sleep(PATIENCE_MS, null, { ref: false })]);
  tries.set(workspace.root, wait);
  return wait;
}
