import { existsSync, lstatSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { BuildContext } from '../context/build-context.js';
import { ensureClone } from '../context/packs.js';
import {
  cacheLinks,
  commandEnvironment,
  homeFiles,
  homeLinks,
  REGISTRY_HOSTS,
  SANDBOX_NEEDS,
} from '../ecosystems/environment.js';
import { writePrograms } from '../ecosystems/programs.js';
import { toolchainPaths } from '../ecosystems/toolchains.js';
import { assertPresent } from '../git/missing.js';
import { hasAliases, sandboxCommand } from '../sandbox/index.js';
import type { SandboxSpec } from '../sandbox/spec.js';
import { assertRoom } from '../system/disk.js';
import { filesBelow, isWithin, readJson, removeTree, writeAtomically } from '../system/files.js';
import { hash } from '../system/hash.js';
import type { Limited } from '../system/watchdog.js';
import { copyFolder, currentCaches, noteCaches, readCaches } from './build-caches.js';
import type { WorkspaceContext } from './context.js';
import { copyHooks, findUntrackedHooks, type InstalledHooks } from './hooks.js';
import { type PinOptions, withPinnedPath } from './pinned-path.js';
import { rebase, resolveWithin } from './resolve-path.js';
import { type SandboxedResult, type SandboxedRunOptions, toPlainOutput } from './sandboxed-command.js';
import { SandboxedGit } from './sandboxed-git.js';
import { Writer } from './writer.js';

interface SetupMark {
  hasBegun?: boolean;
  inputs?: string;
  hooksPath?: string;
}

/** Go and Cargo compile a dependency again if its source has moved, so every workspace sees these at the same paths. */
const STEADY = { home: '/run/workspace/home', cache: '/run/workspace/cache' };

/** Many tools pass over files below a hidden folder, such as `~/.nightyard`. Commands see such a workspace here instead. */
const VISIBLE_ROOT = '/run/workspace/repo';

const SCRATCH = '/run/workspace/scratch';

/** What an agent's commands and file tools have that our own commands and the checks do not. */
interface AgentAccess {
  /** The agent's scratch folder. */
  scratch?: string | undefined;
  /** Stands in for the workspace's temp folder. */
  temp?: string;
  /** The agent's own workspace, if it only looks at this one. It cannot change even the home folder here. */
  visitor?: { readonly root: string };
}

/** A throwaway clone, with a home and a temp folder of its own. */
export class Workspace<Context extends WorkspaceContext = BuildContext> {
  /** Commands cannot write here, only in some of the folders below. */
  private readonly folder: string;
  readonly root: string;
  /** Where commands start: the root, or the project's folder in a monorepo. */
  readonly project: string;
  /** Where a check's listeners write the results of its tests. */
  readonly resultsFolder: string;
  readonly git: SandboxedGit;
  readonly writer: Writer;

  constructor(
    readonly build: Context,
    readonly name: string,
    readonly access: AgentAccess = {},
  ) {
    this.folder = join(build.services.home.build(build.id).scratch, 'workspaces', name);
    this.root = join(this.folder, 'repo');
    this.project = resolve(this.root, build.repository.subdir);
    this.resultsFolder = join(this.folder, 'results');
    this.git = new SandboxedGit(this);
    this.writer = new Writer(this.folder);
  }

  private part(name: 'home' | 'tmp' | 'hooks' | 'programs' | 'design' | 'setup' | 'caches'): string {
    return join(this.folder, name);
  }

  get home(): string {
    return this.part('home');
  }

  private get temp(): string {
    return this.access.temp ?? this.part('tmp');
  }

  /** Where an agent that works here keeps what is its alone. */
  folderFor(agentId: string): string {
    return join(this.folder, 'agents', hash(agentId));
  }

  /** This workspace as an agent has it. Agents that only read may be here at once, so each has its own temp folder. */
  forAgent(agentId: string, readOnly: boolean): Workspace<Context> {
    const folder = this.folderFor(agentId);
    const access = { scratch: join(folder, 'scratch'), ...(readOnly && { temp: join(folder, 'tmp') }) };
    if (existsSync(this.folder)) for (const path of Object.values(access)) mkdirSync(path, { recursive: true });
    return new Workspace(this.build, this.name, access);
  }

  get caches(): string {
    return readCaches(this.build, this.part('caches'));
  }

  private get cache(): string {
    return join(this.caches, 'cache');
  }

  /** The paths by which commands know the home and the cache. */
  private get seen(): typeof STEADY {
    return hasAliases(this.build.settings.sandbox) ? STEADY : { home: this.home, cache: this.cache };
  }

  /** The path by which commands know the root. */
  get seenRoot(): string {
    return hasAliases(this.build.settings.sandbox) && this.root.includes('/.') ? VISIBLE_ROOT : this.root;
  }

  /** The path by which commands know the project's folder. */
  get seenProject(): string {
    return existsSync(this.project) ? rebase(this.project, this.root, this.seenRoot) : this.seenRoot;
  }

  /** Turns an absolute path that a command has printed into the same place on this machine. */
  fromSeen(path: string): string {
    return rebase(path, this.seenRoot, this.root);
  }

  /** Makes the workspace anew, at a commit. It keeps to this set of caches for as long as it lasts. */
  async create(commit: string, caches = currentCaches(this.build)): Promise<this> {
    await this.remove();
    const { clone, repository, settings, services } = this.build;
    await ensureClone(services.home, clone, repository);
    for (const folder of [this.root, this.part('home'), this.part('tmp'), join(caches, 'cache')])
      mkdirSync(folder, { recursive: true });
    noteCaches(this.build, this.part('caches'), caches);
    // This comes before the checkout, so that every source file is newer than anything compiled.
    if (!(await copyFolder(this.build, join(caches, 'compiled'), this.root))) {
      await removeTree(this.root);
      mkdirSync(this.root);
    }
    const inHome = (path: string) => makeParent(join(this.part('home'), path));
    for (const [path, content] of Object.entries(homeFiles(settings.user, this.seen.cache)))
      writeFileSync(inHome(path), content);
    for (const [path, target] of Object.entries(cacheLinks(this.cache, settings.user))) {
      if (target.endsWith('/') && !lstatSync(resolve(target), { throwIfNoEntry: false }))
        mkdirSync(target, { recursive: true });
      symlinkSync(target, inHome(path));
    }
    const read = async (path: string) => (await clone.read(commit, path)) ?? clone.read(commit, clone.fromRoot(path));
    await writePrograms(this.part('programs'), { user: settings.user, cache: this.seen.cache, read });
    this.assertRoom();
    await this.git.checkOut(commit);
    return this;
  }

  async remove(): Promise<void> {
    await this.writer.stopAll();
    await removeTree(this.folder);
  }

  /** Throws a `BlockedError` if the disk is nearly full, so that the work is not blamed for what then fails. */
  assertRoom(): void {
    assertRoom(this.folder);
  }

  /** What setup last ran on here, and the hooks that it installed, before any agent could switch them off. */
  get setupMark(): SetupMark {
    return readJson<SetupMark>(this.part('setup')) ?? {};
  }

  markSetup(mark: SetupMark): void {
    const hooksPath = this.setupMark.hooksPath || mark.hooksPath;
    writeAtomically(this.part('setup'), JSON.stringify({ ...mark, hasBegun: true, hooksPath }));
  }

  /** Runs a bash script in the sandbox. Its output comes back as plain text with secrets masked. */
  async run(script: string, options: SandboxedRunOptions): Promise<SandboxedResult> {
    const { services, settings, mask } = this.build;
    const { allow, user } = settings;
    const { readOnly = false, network = true, signal = this.build.signal } = options;
    const { timeoutMs, data, again, onOutput, wholeOutputBytes, input } = options;
    if (!readOnly) await this.writer.stop();
    if (!readOnly && network) this.copyAllowedFiles();
    const rules = {
      hosts: [...REGISTRY_HOSTS, ...user.registries, ...allow.hosts],
      ports: [...new Set([...settings.registryPorts, ...allow.ports])],
    };
    const egressProxy =
      network && settings.sandbox === 'auto'
        ? await services.egressProxies.lend(rules, this.folder, options.serverPort)
        : undefined;
    if (egressProxy) options.onRefused?.(egressProxy.refused);
    try {
      const spec = { ...this.sandboxSpec(options), egressProxy };
      const fullScript = (network ? homeLinks(user, allow.paths) : '') + (data ? script : `exec 2>&1; ${script}`);
      const command = sandboxCommand(
        services.sandbox,
        { mode: settings.sandbox, userPath: user.path },
        spec,
        fullScript,
      );
      if (input) command.isShell = true;
      const pidFile = options.pidFile ?? (readOnly ? undefined : this.writer.file);
      const passedOn = { timeoutMs, data, again, onOutput, wholeOutputBytes, signal, input };
      const finished = await services.launcher.runCommand(command, {
        ...passedOn,
        limits: this.limits,
        place: this.folder,
        pidFile,
      });
      return { ...finished, output: toPlainOutput(finished, mask), refusedHosts: [...(egressProxy?.refused ?? [])] };
    } finally {
      egressProxy?.giveBack();
    }
  }

  private get limits(): Limited {
    const outside = [this.access.scratch ?? [], this.temp].flat().filter((path) => !isWithin(this.folder, path));
    return { given: this.build.settings.limits ?? {}, folders: [this.folder, this.cache, ...outside] };
  }

  /** What a command with these options may see and change. */
  private sandboxSpec(options: SandboxedRunOptions): SandboxSpec {
    const { services, settings, repository, secrets, clone } = this.build;
    const { allow, user } = settings;
    const { scratch, visitor } = this.access;
    const { readOnly = false } = options;
    const checkout = repository.remote ? [] : [repository.location];
    const folders = { home: this.home, cache: this.cache };
    // Until the base's checks have ended, their caches may yet be shared with later builds.
    const visitorsFolders = () => (this.caches === currentCaches(this.build) ? [folders.cache] : []);
    const toSeen = (path: string) => rebase(path, this.root, this.seenRoot);
    const spec = {
      cwd: options.cwd ? toSeen(options.cwd) : this.seenProject,
      env: {
        ...commandEnvironment(user, { ...this.seen, project: toSeen(this.project), programs: this.part('programs') }),
        ...secrets.variables,
        DESIGN_FILES: this.part('design'),
        ...(scratch && { SCRATCH: hasAliases(settings.sandbox) ? SCRATCH : scratch }),
      },
      writable: visitor ? visitorsFolders() : [...(readOnly ? [] : [this.root]), folders.home, folders.cache],
      aliases: {
        [STEADY.home]: folders.home,
        [STEADY.cache]: folders.cache,
        ...(scratch && { [SCRATCH]: scratch }),
        ...(this.seenRoot !== this.root && { [this.seenRoot]: this.root }),
      },
      readable: [
        ...toolchainPaths(user).filter((path) => !checkout.some((root) => isWithin(path, root))),
        ...allow.paths,
        clone.path,
        services.home.shared(repository.location).objects,
        this.part('hooks'),
        this.part('programs'),
        this.part('design'),
        ...(options.readable ?? []),
        ...(readOnly ? [this.root] : []),
        ...(visitor ? [visitor.root, folders.home, folders.cache] : []),
      ],
      hidden: services.home.root,
      covered: [user.home, ...checkout],
      temp: this.temp,
      opensBrowser: options.opensBrowser,
      ...SANDBOX_NEEDS,
    };
    spec.writable.push(...(options.writable ?? []), ...(scratch ? [scratch] : []));
    return { ...spec, env: options.changeVariables?.(spec.env) ?? spec.env };
  }

  /** The folders in which file tools work. */
  private get folders(): string[] {
    const { scratch, visitor } = this.access;
    return scratch ? [this.root, scratch, this.temp, ...(visitor ? [visitor.root] : [])] : [this.root];
  }

  /** Uses a place that `resolve` has given, while a background command may be changing the way to it. */
  pinned<T>(file: string, use: (path: string) => T, options?: PinOptions): T {
    return withPinnedPath(this.folders.find((folder) => isWithin(folder, file)) ?? '/', file, use, options);
  }

  /** The real place of a path from the project's folder. Links are followed, and none may lead outside. */
  resolve(path: string, from = this.project): string {
    const { folders } = this;
    const { scratch } = this.access;
    if (!scratch) return resolveWithin({ folders, fromSeen: (seen) => this.fromSeen(seen) }, path, from);
    const expanded = path.replace(/^\$(SCRATCH|\{SCRATCH\})(?=\/|$)/, () => scratch);
    return resolveWithin({ folders, fromSeen: (seen) => this.fromSeenByAgent(seen, scratch) }, expanded, from);
  }

  /** Like `fromSeen`, and for an agent's scratch folder and /tmp too. */
  private fromSeenByAgent(path: string, scratch: string): string {
    if (!hasAliases(this.build.settings.sandbox)) return path;
    // The folder of /tmp that leads to the Nightyard home, if there is one, is no part of the workspace's own /tmp.
    const topOf = (place: string) => place.split('/', 3).join('/');
    const isOwnTemp = topOf(path) !== topOf(this.build.services.home.root);
    return this.fromSeen(rebase(isOwnTemp ? rebase(path, '/tmp', this.temp) : path, SCRATCH, scratch));
  }

  /** Writes a file of ours, by its path from the root. */
  put(path: string, content: string | Buffer, mode?: number): void {
    this.pinned(this.resolve(path, this.root), (file) => writeAtomically(file, content, mode), { makesFolders: true });
  }

  /** Writes a file of ours in the home folder. Commands can make links there, so none may be running. */
  putInHome(path: string, content: string | Buffer, mode?: number): void {
    const { home } = this;
    const bounds = { folders: [home], fromSeen: (seen: string) => rebase(seen, this.seen.home, home) };
    writeAtomically(makeParent(resolveWithin(bounds, path, home)), content, mode);
  }

  /** Puts the design context's files beside the checkout, where commands can read them. */
  provideDesignFiles(base64Files: Record<string, string> = {}): void {
    for (const [path, data] of Object.entries(base64Files))
      writeAtomically(makeParent(join(this.part('design'), path)), Buffer.from(data, 'base64'));
  }

  /** Done before each command, since a card's answer can allow a file after the workspace was made. */
  private copyAllowedFiles(): void {
    const { settings, repository } = this.build;
    if (settings.allow.copies.length > 0) assertPresent(repository);
    for (const path of settings.allow.copies) this.copyIn(join(repository.location, path), path, false);
  }

  /** Puts the user's hooks in place, or else finds those that setup installed. */
  async installHooks(): Promise<InstalledHooks | null> {
    const { hooks, location } = this.build.repository;
    const { hooksPath } = this.setupMark;
    if (!hooks) return hooksPath ? { path: hooksPath } : null;
    assertPresent(this.build.repository);
    if (hooks.inTree === null) return copyHooks(this.build, hooks.folder, this.part('hooks'));
    const copies = await findUntrackedHooks(this.build, hooks.inTree);
    for (const path of copies) this.copyIn(join(location, path), path, true);
    return { path: hooks.inTree, copies };
  }

  private copyIn(source: string, path: string, overwrite: boolean): void {
    if (!overwrite && lstatSync(join(this.root, path), { throwIfNoEntry: false })) return;
    for (const file of filesBelow(source)) this.put(join(path, file.path), file.content, file.mode);
  }
}

/** Creates the folder that a file will be in, and returns the file's path. */
function makeParent(file: string): string {
  mkdirSync(dirname(file), { recursive: true });
  return file;
}
