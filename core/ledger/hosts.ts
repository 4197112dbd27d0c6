/** What a worker says of itself. */
export interface HostReport {
  queue: string;
  /** For people. */
  name: string;
  /** It takes builds that were started in other homes. */
  open: boolean;
  draining: boolean;
  /** Those that it has a key for. */
  endpoints: string[];
}

export interface HostRecord extends HostReport {
  /** One that is `away` keeps its builds, and gets no more. */
  state: 'serving' | 'away' | 'lost';
  /** It has been heard for so long that any other live host would have been, too. */
  steady: boolean;
  /** Its running builds. */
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
  /** A kept commit, whose files the workspace holds. */
  files: string;
  setup?: boolean;
  checksFrom?: string | null;
}

/** `touched`: an agent may have changed it since. `lost`: it was made again without that, and the agent has not been told. */
export type WorkspaceState = 'kept' | 'touched' | 'lost';

/** A write that takes a lease does nothing if that is void. */
export interface HostStore {
  report(host: HostReport, limits: { silentMs: number; lostMs: number }): Promise<void>;
  /** Leaves out those that have been gone for a day, and hold no unfinished build. */
  list(): Promise<HostRecord[]>;
  /** Until the transaction ends, no other places a build. */
  takeTurn(): Promise<void>;
  lease(build: string): Promise<Lease | undefined>;
  /** Voids the build's lease, and makes the next. */
  place(build: string, host: string): Promise<void>;
  /** Within a transaction, a lease that holds does so until the commit. */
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
