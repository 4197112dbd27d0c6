import { posix } from 'node:path';
import type { Clone } from '../../git/clone.js';
import { splitNul } from '../../git/git.js';

const LINK = '120000';
const MAX_HOPS = 40;
const MAX_BYTES = 1_000_000;

/** The files of a commit, with symbolic links followed inside it. Paths are from the root, which is `.`. */
export class Tree {
  /** The names in each folder. */
  readonly folders = new Map<string, string[]>([['.', []]]);
  /** Every link that was followed, every file that was asked for, and, with a `/` at its end, every folder that was walked. */
  readonly consulted = new Set<string>();
  private readonly files = new Map<string, { mode: string; id: string }>();
  private readonly blobs = new Map<string, Buffer>();

  private constructor(private readonly clone: Clone) {}

  static async at(clone: Clone, commit: string): Promise<Tree> {
    const tree = new Tree(clone);
    for (const entry of splitNul(await clone.run(['ls-tree', '-r', '-t', '-z', commit]))) {
      const tab = entry.indexOf('\t');
      const [mode = '', type, id = ''] = entry.slice(0, tab).split(' ');
      const path = entry.slice(tab + 1);
      tree.folders.get(posix.dirname(path))?.push(posix.basename(path));
      if (type === 'tree') tree.folders.set(path, []);
      if (type === 'blob') tree.files.set(path, { mode, id });
    }
    return tree;
  }

  private async blob(id: string): Promise<Buffer> {
    const bytes = this.blobs.get(id) ?? (await this.clone.runForBytes(['cat-file', 'blob', id]));
    this.blobs.set(id, bytes);
    return bytes;
  }

  /** Where a path leads, whether or not anything is there. Null if it leaves the repository or goes round in a loop. */
  async resolve(path: string): Promise<string | null> {
    let [current, hops] = ['.', 0];
    const rest = path.split('/');
    for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
      const next = posix.join(current, name);
      if (next === '..') return null;
      const file = this.files.get(next);
      if (file?.mode !== LINK) {
        current = next;
        continue;
      }
      this.consulted.add(next);
      const target = `${await this.blob(file.id)}`;
      if (++hops > MAX_HOPS || target.startsWith('/')) return null;
      rest.unshift(...target.split('/'));
    }
    return current;
  }

  /** A text file's real path and its text. Null for anything else. */
  async read(path: string): Promise<{ path: string; text: string } | null> {
    const real = await this.resolve(path);
    if (real === null) return null;
    this.consulted.add(real);
    const file = this.files.get(real);
    const bytes = file && (await this.blob(file.id));
    if (!bytes || bytes.length > MAX_BYTES) return null;
    const text = new TextDecoder().decode(bytes);
    return text.includes('\0') ? null : { path: real, text: text.replaceAll('\r\n', '\n') };
  }

  /** The paths of all the files below a folder. */
  async walk(folder: string, seen = new Set<string>()): Promise<string[]> {
    const real = await this.resolve(folder);
    const names = real !== null && !seen.has(real) && this.folders.get(real);
    if (!names) return [];
    seen.add(real);
    this.consulted.add(`${real}/`);
    const paths: string[] = [];
    for (const path of names.map((name) => posix.join(real, name))) {
      const isFolder = this.folders.has((await this.resolve(path)) ?? '');
      paths.push(...(isFolder ? await this.walk(path, seen) : [path]));
    }
    return paths;
  }
}
