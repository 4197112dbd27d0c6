import { existsSync } from 'node:fs';
import type { ModelSettings } from '../../core/config/settings.js';
import type { BuildContext } from '../../core/context/build-context.js';
import { FIXED_PLACEMENT, type Placement } from '../../core/context/placement.js';
import type { Clone } from '../../core/git/clone.js';
import type { Lease } from '../../core/ledger/hosts.js';
import { BuildMovedError, RetryLaterError, WrongWorkerError } from '../../core/system/errors.js';
import { isLoopback } from '../../core/system/network.js';

/** A new commit's parent and most of its files are in the last few commits. Missing one only makes the pack larger. */
const RECENT = 20;

/**
 * The placement of a build that can move between hosts. What another host would need goes to the ledger, and only while
 * this host's lease holds. An activity that any worker can run has no lease, since it touches none of the build's files.
 */
export function movablePlacement(build: BuildContext, lease?: Lease): Placement {
  const anyWorker: Placement = { ...FIXED_PLACEMENT, assertCanCall: (model) => assertCanCall(build, model) };
  if (!lease) return anyWorker;
  const { hosts } = build.ledger;
  const noted = new Map<string, { start: string; files: string }>();

  const fenced: Placement['fenced'] = (ledger, write) =>
    ledger.transaction(async (within) => {
      if (!(await within.hosts.holds(lease))) throw new BuildMovedError();
      return write(within);
    });

  /** Only a commit can reach another host. This finds a shared one that has the tree, or else makes and shares one. */
  async function sharedCommitWith(clone: Clone, start: string, tree: string): Promise<string> {
    const candidates = [start, ...(await hosts.commits(build.id)).slice(-RECENT)];
    const trees = await clone.run(['rev-parse', ...candidates.map((commit) => `${commit}^{tree}`)]);
    const found = candidates[trees.split('\n').indexOf(tree)];
    return found ?? clone.pinCommit(await clone.commit(tree, [start], 'Checkpoint\n', { deliverable: false }));
  }

  return {
    ...anyWorker,
    fenced,
    async shareCommit(clone, commit) {
      const shared = await hosts.commits(build.id);
      const known = [build.repository.base, ...shared.slice(-RECENT)];
      const pack = shared.includes(commit) ? null : await clone.pack(commit, known);
      await fenced(build.ledger, async (within) => pack && within.hosts.addPack(build.id, commit, pack));
    },
    async shareTree(clone, start, tree) {
      await sharedCommitWith(clone, start, tree);
    },
    noteFiles(workspace, start, files) {
      noted.set(workspace, { start, files });
    },
    async checkpoint(clone, workspace, setup) {
      const held = noted.get(workspace);
      if (!held) return;
      const files = await sharedCommitWith(clone, held.start, await clone.readTreeId(held.files));
      await hosts.saveWorkspace(lease, workspace, { start: held.start, files, ...setup });
    },
    touch: async (workspace) => (await hosts.markWorkspace(lease, workspace, 'kept', 'touched')) !== 'lost',
    async acknowledgeLoss(ledger, workspace) {
      await ledger.hosts.markWorkspace(lease, workspace, 'lost', 'kept');
    },
  };
}

/** A worker that lacks the key, or the demo's recording, leaves the call to one that has it, even if that is away just now. */
async function assertCanCall({ ledger, secrets, services, record }: BuildContext, { endpoint, api }: ModelSettings) {
  const url = new URL(endpoint);
  if (api === 'replay' ? existsSync(url) : isLoopback(url.hostname) || secrets.keys[endpoint]) return;
  const able = (await ledger.hosts.list()).filter(
    ({ queue, state, endpoints }) =>
      state !== 'lost' &&
      queue !== services.hostQueue &&
      (endpoints.includes(endpoint) || queue === record.input.hostQueue),
  );
  const delayMs = able.some(({ state }) => state === 'serving') ? 20 : 1000;
  if (able.length > 0) throw new RetryLaterError(`a worker with a key for ${endpoint}`, delayMs);
  throw new WrongWorkerError(
    `No worker has a key for ${endpoint}. Set it where \`nightyard worker\` runs, restart that, then retry.`,
  );
}
