import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { repositoryKey } from '../system/hash.js';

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
  folder(name: 'builds' | 'repositories' | 'secrets' | 'logs' | 'demos' | 'self-review' | 'design'): string {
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

  build(id: string): { root: string; clone: string; scratch: string } {
    const root = join(this.folder('builds'), id);
    // `scratch` holds all that `gc` may remove: workspaces and tool caches.
    return { root, clone: join(root, 'clone.git'), scratch: join(root, 'scratch') };
  }
}
