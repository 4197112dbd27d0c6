import type { ModelSettings } from '../config/settings.js';
import type { Clone } from '../git/clone.js';
import type { WorkspaceImage } from '../ledger/hosts.js';
import type { LedgerStore } from '../ledger/store.js';

/** How to run setup in a workspace that is made again on another host. */
export type WorkspaceSetup = Pick<WorkspaceImage, 'setup' | 'checksFrom'>;

/**
 * Everything that differs between a build that stays on one host and a build that can move between hosts. Callers use
 * it in the same way for both. Each run of an activity has a placement of its own.
 */
export interface Placement {
  /** Makes a write, or throws `BuildMovedError` if another host has taken the build over. */
  fenced<T>(ledger: LedgerStore, write: (ledger: LedgerStore) => Promise<T>): Promise<T>;
  /** Throws if this worker has to leave the calls of a model to another worker. */
  assertCanCall(model: ModelSettings): Promise<void>;

  /** Puts a commit where any host can get it. */
  shareCommit(clone: Clone, commit: string): Promise<void>;
  /** Does the same for a tree of changes to the commit `start`. */
  shareTree(clone: Clone, start: string, tree: string): Promise<void>;

  /** Notes, in memory, that a workspace is at the commit `start` and holds the files of this tree or commit. */
  noteFiles(workspace: string, start: string, files: string): void;
  /** Stores the files that this activity last noted for a workspace, if any, so that another host can restore them. */
  checkpoint(clone: Clone, workspace: string, setup?: WorkspaceSetup): Promise<void>;
  /** Records that an agent may change a workspace. Returns false if a move has lost changes that the agent relies on. */
  touch(workspace: string): Promise<boolean>;
  /** Records that the agent has been told of that loss. */
  acknowledgeLoss(ledger: LedgerStore, workspace: string): Promise<void>;
}

/** A build that stays on one host has nothing to fence, share or restore. */
export const FIXED_PLACEMENT: Placement = {
  fenced: (ledger, write) => write(ledger),
  assertCanCall: async () => {},
  shareCommit: async () => {},
  shareTree: async () => {},
  noteFiles: () => {},
  checkpoint: async () => {},
  touch: async () => true,
  acknowledgeLoss: async () => {},
};
