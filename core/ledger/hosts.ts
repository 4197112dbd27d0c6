/** What a worker reports about its host in each heartbeat. */
export interface HostReport {
  queue: string;
  /** The name that people see. */
  name: string;
  /** The host takes builds that were started in other homes. */
  open: boolean;
  draining: boolean;
  /** The model endpoints that the host has a key for. */
  endpoints: string[];
}

export interface HostRecord extends HostReport {
  /** A host that is `away` keeps its builds, but gets no new ones. */
  state: 'serving' | 'away' | 'lost';
  /** Its heartbeats have arrived for so long that those of any other live host would have arrived too. */
  steady: boolean;
  /** How many builds it is running. */
  builds: number;
}

/** A host's hold on a build. It is void once the build has moved, even if the build comes back. */
export interface Lease {
  build: string;
  host: string;
  epoch: number;
}

/** Enough to make a workspace again. */
export interface WorkspaceImage {
  start: string;
  /** The pinned commit whose files the workspace holds. */
  files: string;
  setup?: boolean;
  checksFrom?: string | null;
}

/**
 * A workspace is `kept` while it matches its checkpoint, and `touched` once an agent may have changed it. It is `lost` if
 * it was restored without those changes and the agent has not been told yet.
 */
export type WorkspaceState = 'kept' | 'touched' | 'lost';

/** A write that takes a lease does nothing if the lease is void. */
export interface HostStore {
  report(host: HostReport, limits: { silentMs: number; lostMs: number }): Promise<void>;
  /** Leaves out hosts that have been gone for a day, and hold no unfinished build. */
  list(): Promise<HostRecord[]>;
  /** Keeps other transactions from placing a build until this one ends. */
  takeTurn(): Promise<void>;
  lease(build: string): Promise<Lease | undefined>;
  /** Voids the build's lease, and makes the next. */
  place(build: string, host: string): Promise<void>;
  /** Returns whether the lease is valid. Within a transaction, it then stays valid until the commit. */
  holds(lease: Lease): Promise<boolean>;

  /** The commits that have a pack, oldest first. */
  commits(build: string): Promise<string[]>;
  addPack(build: string, commit: string, pack: Buffer): Promise<void>;
  pack(build: string, commit: string): Promise<Buffer>;

  workspace(build: string, name: string): Promise<{ image: WorkspaceImage; epoch: number } | undefined>;
  /** Fields that are left out keep their values. */
  saveWorkspace(lease: Lease, name: string, image: WorkspaceImage): Promise<void>;
  /** Changes the state if it is `from`, and notes that the workspace is on this lease's host. Returns the state. */
  markWorkspace(
    lease: Lease,
    name: string,
    from: WorkspaceState,
    to: WorkspaceState,
  ): Promise<WorkspaceState | undefined>;
}
