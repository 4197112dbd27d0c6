import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, removeTree, writeAtomically } from '../system/files.js';
import { repositoryKey } from '../system/hash.js';

/** The layout of the folder that the builds of one repository share. */
export const sharedFiles = (root: string) => ({
  root,
  objects: join(root, 'objects.git'),
  caches: join(root, 'caches'),
  results: join(root, 'results'),
  /** It holds the repository's location, and is written whenever a clone of it is made. */
  used: join(root, 'used'),
});

/** The layout of the Nightyard home, where all state lives. */
export class Home {
  constructor(readonly root: string) {}

  get config(): string {
    return join(this.root, 'config.json');
  }

  /** Others may pass through these two, because under root Postgres runs as another user. */
  get stack(): string {
    mkdirSync(join(this.root, 'stack'), { recursive: true, mode: 0o711 });
    return join(this.root, 'stack');
  }

  /** A folder that only the user can enter. */
  folder(name: 'builds' | 'repositories' | 'secrets' | 'logs' | 'demos' | 'self-review' | 'design' | 'trash'): string {
    mkdirSync(this.root, { recursive: true, mode: 0o711 });
    mkdirSync(join(this.root, name), { recursive: true, mode: 0o700 });
    return join(this.root, name);
  }

  /** What the builds of one repository share. */
  repository(location: string): string {
    const folder = join(this.folder('repositories'), repositoryKey(location));
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** The paths in that folder, which need not exist. */
  shared(location: string): ReturnType<typeof sharedFiles> {
    return sharedFiles(join(this.root, 'repositories', repositoryKey(location)));
  }

  /** Tells `gc` that the repository is in use, and returns the path of its object store. */
  useRepository(location: string): string {
    const { used, objects } = sharedFiles(this.repository(location));
    writeAtomically(used, location);
    return objects;
  }

  build(id: string): { root: string; clone: string; scratch: string } {
    const root = join(this.folder('builds'), id);
    // `scratch` holds all that goes when the build ends: workspaces and tool caches.
    return { root, clone: join(root, 'clone.git'), scratch: join(root, 'scratch') };
  }

  /** Removes a file or folder of the home. It leaves its place whole before this returns, so nobody sees a part of it. */
  async discard(path: string): Promise<void> {
    if (!existsSync(path)) return;
    const trash = join(this.folder('trash'), randomUUID());
    try {
      renameSync(path, trash);
    } catch {
      // It is on another disk, or someone else has just removed it.
      return removeTree(path);
    }
    await removeTree(trash);
  }

  /** Finishes the removals that are under way, or that a crash has cut off. */
  async emptyTrash(): Promise<void> {
    for (const name of namesIn(join(this.root, 'trash'))) await removeTree(join(this.root, 'trash', name));
  }
}
