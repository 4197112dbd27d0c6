import { existsSync, linkSync, mkdirSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { codeOf } from '../system/errors.js';
import { readIfPresent, writeAtomically } from '../system/files.js';
import { git } from './git.js';

const ALTERNATES = 'objects/info/alternates';

/**
 * The user's own history of one repository, which its builds' clones borrow. It needs no lock, because files named by
 * their content are only ever added. No object is removed either, since any clone may rely on any of them.
 */
export class ObjectStore {
  readonly objects: string;

  constructor(private readonly path: string) {
    this.objects = join(path, 'objects');
  }

  /** Lets a new clone read the store, so that a fetch into it brings only what the store lacks. */
  lendTo(clone: string): void {
    for (const folder of ['objects/pack', 'refs/heads']) mkdirSync(join(this.path, folder), { recursive: true });
    if (!existsSync(join(this.path, 'HEAD'))) writeAtomically(join(this.path, 'HEAD'), 'ref: refs/heads/main\n');
    // A relative path still holds if the home is moved, but git reads it from the clone's real place.
    const way = realpathSync(clone) === clone ? relative(join(clone, 'objects'), this.objects) : this.objects;
    writeAtomically(join(clone, ALTERNATES), `${way}\n`);
  }

  isLentTo(clone: string): boolean {
    const way = readIfPresent(join(clone, ALTERNATES));
    return way !== null && resolve(clone, 'objects', way.trim()) === this.objects;
  }

  /** Moves all objects of a clone that borrows from the store into it. `commit` is the one that the clone has fetched. */
  takeFrom(clone: string, commit?: string): void {
    const from = join(clone, 'objects');
    const files = readdirSync(from)
      .filter((folder) => folder !== 'info')
      .flatMap((folder) => readdirSync(join(from, folder)).map((name) => join(folder, name)))
      // Git takes a pack for complete as soon as it sees its index.
      .sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')));
    if (files.some((file) => file.endsWith('.promisor'))) return;
    if (!files.every((file) => addLink(join(from, file), join(this.objects, file)))) return;
    for (const name of readdirSync(from).filter((folder) => folder !== 'info'))
      rmSync(join(from, name), { recursive: true });
    mkdirSync(join(from, 'pack'));
    // A ref tells later fetches that the store has all history behind it, which a shallow clone cannot promise.
    if (commit && !existsSync(join(clone, 'shallow'))) {
      writeAtomically(join(this.path, commit), `${commit}\n`);
      addLink(join(this.path, commit), join(this.path, 'refs/heads', commit));
      rmSync(join(this.path, commit), { force: true });
    }
  }

  /** Merges packs of similar size. Starts that ran at the same time, and shallow clones, have each added a copy. */
  async compact(env: Record<string, string>): Promise<void> {
    if (!existsSync(this.objects)) return;
    const loose = readdirSync(this.objects).filter((name) => name.length === 2);
    const packs = readdirSync(join(this.objects, 'pack')).filter((name) => name.endsWith('.pack'));
    if (loose.length === 0 && packs.length < 2) return;
    const options = { cwd: this.path, env: { ...env, GIT_DIR: this.path }, config: { 'core.bare': 'true' } };
    // This way of packing keeps objects that no ref reaches, and ignores a pack that is still being added.
    await git(['repack', '-q', '-d', '-n', '--geometric=2', '--no-write-bitmap-index'], options);
  }
}

/** False if the file system has no hard links. The clone then keeps its objects. */
function addLink(file: string, link: string): boolean {
  try {
    mkdirSync(dirname(link), { recursive: true });
    linkSync(file, link);
    return true;
  } catch (error) {
    return codeOf(error) === 'EEXIST';
  }
}
