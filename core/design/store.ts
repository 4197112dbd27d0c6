import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { BlockedError, orNull } from '../system/errors.js';
import { writeAtomically } from '../system/files.js';
import { describe } from './describe.js';

/** From the project's folder. */
export const STORE = '.nightyard/design-context';

export const RECORDS = { context: 'context.json', answers: 'answers.json', cue: 'cue.json' } as const;
export const FOLDERS = { asset: 'assets', font: 'fonts' } as const;
export const DOCUMENTS = ['DESIGN.md', 'PRODUCT.md'] as const;
export type DocumentName = (typeof DOCUMENTS)[number];

const IGNORED = ['runtime', 'exports'];
const IGNORE_FILE = '.gitignore';
const UNFINISHED = '.nightyard-tmp';

/** By path in the store. */
export type Files = Record<string, Buffer>;

export interface DesignSnapshot {
  /** What an implementer should read. */
  text: string;
  /** The assets and fonts. */
  files: Files;
}

export const isMedia = (path: string): boolean => Object.values(FOLDERS).some((each) => path.startsWith(`${each}/`));

const isPlainPath = (path: string): boolean =>
  path.length <= 500 &&
  !/[\\\p{Cc}]|^[a-z]:/iu.test(path) &&
  path
    .split('/')
    .every((part) => !['', '.', '..', '.git'].includes(part.toLowerCase()) && Buffer.byteLength(part) <= 200);

/** Whether the path names a file that belongs to the design, and so goes into git and into a bundle. */
export const isKept = (path: string): boolean =>
  isPlainPath(path) &&
  ![...IGNORED, IGNORE_FILE].includes(path.split('/')[0]?.toLowerCase() ?? '') &&
  !path.endsWith(UNFINISHED);

/**
 * A project's design context. People edit these files by hand and clone them from strangers, so reading never throws,
 * and no link is followed.
 */
export class DesignStore {
  readonly folder: string;

  constructor(readonly project: string) {
    this.folder = join(project, STORE);
  }

  /** The design as the checkout has it, committed or not. */
  snapshot(): DesignSnapshot | null {
    const all = this.files();
    const documents = this.documents();
    if (Object.keys(all).length === 0 && documents['DESIGN.md'] === undefined) return null;
    const files = Object.fromEntries(Object.entries(all).filter(([path]) => isMedia(path)));
    return { text: describe(all, documents), files };
  }

  /** The paths of all the files that belong to the design. */
  paths(): string[] {
    return this.list('').filter(isKept);
  }

  files(): Files {
    const read = this.paths().map((path) => [path, this.read(path)] as const);
    return Object.fromEntries(read.flatMap(([path, content]) => (content ? [[path, content]] : [])));
  }

  read(path: string): Buffer | null {
    return isPlainPath(path) ? this.readInProject(`${STORE}/${path}`) : null;
  }

  write(path: string, content: string | Buffer): string {
    if (!isPlainPath(path))
      throw new BlockedError(`"${path}" is not a path in the design store. Use a plain file name.`);
    this.checkWritable(path);
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    if (!this.stat(`${STORE}/${IGNORE_FILE}`))
      writeAtomically(join(this.folder, IGNORE_FILE), IGNORED.map((name) => `/${name}/\n`).join(''));
    writeAtomically(file, content, undefined, true);
    return file;
  }

  /** Throws if a link, or a file in place of a folder, is in the way. */
  checkWritable(path: string): void {
    const parts = `${STORE}/${path}`.split('/');
    for (let depth = 1; depth <= parts.length; depth++) {
      const at = parts.slice(0, depth).join('/');
      const stats = this.stat(at);
      if (!stats) return;
      const kind = depth < parts.length ? 'folder' : 'file';
      if (kind === 'folder' ? !stats.isDirectory() : !stats.isFile())
        throw new BlockedError(`${join(this.project, at)} is not a plain ${kind}. Move it away, and try again.`);
    }
  }

  remove(path: string): void {
    if (isPlainPath(path) && this.stat(`${STORE}/${path}`))
      rmSync(join(this.folder, path), { recursive: true, force: true });
  }

  /** The files below a folder of the store, by their paths in the store. */
  list(folder: string): string[] {
    if (!this.stat(join(STORE, folder))?.isDirectory()) return [];
    const entries = orNull(() => readdirSync(join(this.folder, folder), { withFileTypes: true })) ?? [];
    return entries
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return IGNORED.includes(path) ? [] : this.list(path);
        return entry.isFile() && !path.endsWith(UNFINISHED) ? [path] : [];
      })
      .sort();
  }

  /** The path in the store of something that git ignores: work in progress. */
  static runtime(name: string): string {
    return `runtime/${name}`;
  }

  static exported(name: string): string {
    return `exports/${name}`;
  }

  documents(): Partial<Record<DocumentName, string>> {
    const read = DOCUMENTS.map((name) => [name, this.readDocument(name)?.toString()] as const);
    return Object.fromEntries(read.filter(([, text]) => text !== undefined));
  }

  readDocument(name: DocumentName): Buffer | null {
    return this.readInProject(name);
  }

  /** Writes a document only if it still is `expected`, where null means that there is none. Says whether it now has the content. */
  writeDocument(name: DocumentName, content: Buffer, expected: Buffer | null): boolean {
    const stats = this.stat(name);
    const present = this.readDocument(name);
    if (present?.equals(content)) return true;
    if (expected ? !present?.equals(expected) : stats) return false;
    writeAtomically(join(this.project, name), content, stats ? stats.mode & 0o777 : undefined, true);
    return true;
  }

  private readInProject(path: string): Buffer | null {
    return this.stat(path)?.isFile() ? orNull(() => readFileSync(join(this.project, path))) : null;
  }

  /** Null too if the way there leads through a link. */
  private stat(path: string): Stats | null {
    const parent = dirname(path);
    if (parent !== '.' && !this.stat(parent)?.isDirectory()) return null;
    return orNull(() => lstatSync(join(this.project, path)));
  }
}
