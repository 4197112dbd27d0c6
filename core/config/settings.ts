import type { BrowserStep } from '../../workflows/schemas/surface.js';
import type { Tier } from '../../workflows/schemas/vocabulary.js';
import type { GivenLimits } from '../system/limits.js';

/** Dollars per million tokens. */
export interface Rates {
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

export interface Price extends Rates {
  /** The rates of a whole request whose input passes `above` tokens. */
  long?: Rates & { above: number };
}

export const APIS = ['chat', 'responses', 'messages'] as const;
export type ModelApi = (typeof APIS)[number] | 'replay';

export interface ModelSettings {
  model: string;
  endpoint: string;
  api: ModelApi;
  /** The user chose the API, so no other is tried. */
  apiIsSet?: boolean;
  price: Price;
  contextWindow: number;
  reasoningEffort?: string | undefined;
  /** It takes images. */
  images?: boolean;
}

export interface SignIn {
  route: string;
  steps: BrowserStep[];
  /** Text that is visible once it has worked. */
  expect?: string | undefined;
}

/** What browser checks need, if it should not be detected. */
export interface BrowserCheckSettings {
  devServer?: string | undefined;
  devPort?: number | undefined;
  browser?: string | undefined;
  routes?: string[] | undefined;
  signIn?: SignIn | undefined;
}

/** What `--allow` lets commands use. The values of variables are secrets, and are kept elsewhere. */
export interface Allowances {
  /** Paths from the repository's root, copied into each workspace and never committed. */
  copies: string[];
  /** Absolute paths, shown read-only. */
  paths: string[];
  variables: string[];
  hosts: string[];
  ports: number[];
}

/** What the worker must know of the user's shell, since it does not run in it. */
export interface UserEnvironment {
  /** With servers of the user's own: the id of the Nightyard home. A worker in another has an environment of its own. */
  host?: string;
  home: string;
  path: string;
  /** Where toolchains, registries and certificates are. Commands see these. */
  toolchain: Record<string, string>;
  /** Registry settings without their credentials, by path from the home folder. Commands see these. */
  files: Record<string, string>;
  /** The certificate files and folders that those settings name. */
  certificates: string[];
  /** The hosts of the registries that the user has configured. */
  registries: string[];
  /** What our own git needs in order to fetch, push and sign. Commands never see these. */
  git: Record<string, string>;
  /** Names only, so that a failed check can suggest an `--allow`. */
  variableNames: string[];
}

/** A program that speaks the Agent Client Protocol, and takes the place of our own implementer. */
export interface OutsideAgent {
  name: string;
  /** The program and its arguments. It runs in the sandbox. It is empty for a built-in agent, which each host finds. */
  command: string[];
  env: Record<string, string>;
  /** Absolute paths that it needs to see, such as the folder that it is installed in. */
  readable: string[];
  /** The user's own instructions and skills that it may have, as globs from the home folder. */
  personal: string[];
}

/** One numbered record of a build's settings, as the client resolved them. It holds no secret. */
export interface Settings {
  tiers: Record<Tier, ModelSettings>;
  outputLimit: number;
  agent?: OutsideAgent | undefined;
  /** The reasoning efforts that the user has set, by role. */
  roleEfforts?: Record<string, string | undefined> | undefined;
  unattended: boolean;
  checks?: string[];
  /** `init` found these checks and saved them; the user did not choose them. */
  checksWereDetected?: boolean | undefined;
  setup?: string;
  /** Globs from the project's folder, for the JUnit XML or TAP files that checks write. */
  testReports?: string[] | undefined;
  sandbox: 'auto' | 'none';
  /** Absent when browser checks are off. */
  spot?: BrowserCheckSettings | undefined;
  allow: Allowances;
  /** The ports of registries that the user runs on this machine. */
  registryPorts: number[];
  timeouts: {
    commandMs: number;
    checkMs: number;
    slowCheckMs: number;
    idleMs: number;
    callMs: number;
    /** For the searches of a proof. Absent unless the user has set it. */
    proofMs?: number | undefined;
  };
  /** Absent in a build of 0.1.0. */
  limits?: GivenLimits;
  /** A file of this size cannot be committed. Absent unless the user has set it. */
  maxFileMegabytes?: number | undefined;
  user: UserEnvironment;
  /** What the client resolved this from. Only the client reads it. */
  sources: unknown;
}

export interface Submodule {
  /** From the root. */
  path: string;
  commit: string;
}

/** The user's branches that a workspace has too. */
export interface Branches {
  /** By the full name of the ref. */
  commits: Record<string, string>;
  /** The full name of the ref that each local branch tracks. */
  upstreams: Record<string, string>;
  /** The branch that `origin/HEAD` points to. */
  main: string | null;
}

/** The user's repository, as it was at the start. */
export interface Repository {
  /** The root of a checkout, or a URL. */
  location: string;
  remote: boolean;
  /** The project's folder within it, ending in a slash; empty for the root. */
  subdir: string;
  base: string;
  /** Set if the base is an earlier build's tip, which `location` may lack: the ancestor that it has. */
  root?: string;
  /** The base is on a branch or tag of the user's, so it is no model's unmerged work. Later builds may share its results. */
  ownBase?: boolean;
  branch: string;
  /** The branch that `--deliver merge` moves. */
  target: string | null;
  /** The commits in the base's history that the target is known to have held. If absent, that is `root` or the base. */
  targetHeld?: string[];
  /** Outer ones first. Their commits are in the build's clone. */
  submodules: Submodule[];
  /** It keeps files in Git LFS. Workspaces hold only their pointers. */
  lfs: boolean;
  /** The git filters that the user has set up. A URL does not tell. Builds of 0.1.0 lack this and the next four fields. */
  filters?: string[] | undefined;
  /** The patterns of the user's global ignore file and of `info/exclude`. */
  excludes?: string;
  /** The text of `info/attributes`, and of the user's global attributes file. */
  attributes?: { local: string; global: string };
  /** The user's git settings that a workspace has too. They hold no credential. */
  gitSettings?: Record<string, string>;
  branches?: Branches;
  /** Where a large build writes its documents, if not in `docs/plans`. From the project's folder. */
  plans?: string | undefined;
  /** The git settings that name and sign our commits. */
  commitConfig: Record<string, string>;
  /** `folder` holds the user's hooks; `inTree` is its path from the root if it lies in the working tree. */
  hooks: { folder: string; inTree: string | null } | null;
}
