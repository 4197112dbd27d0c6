import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Language } from '../ecosystems/ecosystem.js';
import { listAll, matchAny } from '../ecosystems/index.js';
import { isLockFile, isSetupInput, isSource, isTest } from '../ecosystems/paths.js';
import type { Clone } from '../git/clone.js';
import { splitNul } from '../git/git.js';

// Sorts the files of a change into source and tests, and makes the trees that the experiments run on. Texts are read as
// Latin-1, so that every byte is written back as it was.

export interface ChangedFile {
  /** From the project's folder. */
  path: string;
  mode: string;
  /** The texts on the base and on the tip. Each is null if the file is not there. */
  before: string | null;
  after: string | null;
}

export interface ChangedFiles {
  /** The files whose source has changed, and those that were deleted. */
  source: ChangedFile[];
  /** The files whose tests have changed. A source file with tests inside can be in both lists. */
  tests: ChangedFile[];
  /** The names that a manifest had on the base and no longer has, such as those of dropped packages. */
  droppedNames: string[];
  /** Nothing has changed but source. */
  isOnlySource: boolean;
}

/** Text that no compiler or interpreter accepts. */
const BROKEN = '}{ ]( "this file is broken on purpose\n';
const COMMENTS = /^[ \t]*(\/\/.*|#( .*)?$|\/\*[\s\S]*?\*\/)/gm;

const SHELL: Language = { files: /\.(ba)?sh$/, failOnLoad: (text) => text.replace(/^(#!.*\n)?/, '$&exit 97\n') };
const LANGUAGES = [...listAll(({ proof }) => proof?.language), SHELL];
export const languageOf = (path: string): Partial<Language> => LANGUAGES.find(({ files }) => files.test(path)) ?? {};

const isOtherTest = matchAny(({ proof }) => proof?.tests, /(^|\/)(__)?(fixtures|mocks)(__)?\//);
export const holdsTests = (path: string): boolean => isTest(path) || isOtherTest(path);

const isOtherFile = matchAny(
  ({ proof }) => proof?.notSource,
  /(^|\/)(LICEN[CS]E|COPYING|NOTICE|README|CHANGE(S|LOG)|Dockerfile)([.-][\w-]+)?$|\.(in|mdx|tsv|pot?|[1-8]|map|pem|less|diff|patch|log|example)$/,
);

function isProgram(path: string, text: string): boolean {
  // A script may have no extension to tell what it is.
  const named = text.startsWith('#!') && !/\.[^/]*$/.test(path) && !/(^|\/)(gradlew|mvnw)$/.test(path);
  if (!isSource(named ? `${path}.sh` : path) || isOtherFile(path) || text.includes('\0')) return false;
  return !languageOf(path).isOnlyTypes?.(text);
}

/** A source file's text in two parts: the tests that are inside it, and the rest. */
export function splitTests(path: string, text: string | null): { source: string; tests: string } {
  const parts = { source: '', tests: '' };
  let from = 0;
  for (const [start, end] of languageOf(path).findTests?.(text ?? '') ?? []) {
    parts.source += text?.slice(from, start);
    parts.tests += `${text?.slice(start, end)}\n`;
    from = end;
  }
  return { ...parts, source: parts.source + (text?.slice(from) ?? '') };
}

/** A file's source without its tests, comments and empty lines. */
export const withoutTestsAndComments = (path: string, text: string | null): string =>
  splitTests(path, text)
    .source.replace(languageOf(path).comments ?? COMMENTS, '')
    .replace(/\s*\n/g, '\n')
    .trim();

export async function readBlob(clone: Clone, name: string): Promise<string | null> {
  const { ok, bytes } = await clone.tryRun(['cat-file', 'blob', name]);
  return ok ? bytes.toString('latin1') : null;
}

/** The words of a text that could name a package. */
export const packageNamesIn = (text: string): string[] => text.match(/[a-z@][\w@/.-]*\w/gi) ?? [];

export const asUnicode = (text: string): string => Buffer.from(text, 'latin1').toString();

export async function readChangedFiles(clone: Clone, base: string, tip: string): Promise<ChangedFiles> {
  const fields = splitNul(await clone.run(['diff-tree', '-r', '-z', '--raw', '--no-renames', base, tip]));
  const files: ChangedFiles = { source: [], tests: [], droppedNames: [], isOnlySource: true };
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = fields[index]?.slice(1).split(' ') ?? [];
    const fromRoot = fields[index + 1] ?? '';
    const path = clone.fromRoot(fromRoot);
    const name = path.startsWith('../') ? fromRoot : path;
    // Links and submodules have no text of their own.
    const read = (mode: string, id: string) => (mode.startsWith('100') ? readBlob(clone, id) : null);
    const [before, after] = await Promise.all([read(oldMode, oldId), read(newMode, newId)]);
    const file = { path, mode: after === null ? oldMode : newMode, before, after };
    const isCode = !holdsTests(name) && [before, after].some((text) => text !== null && isProgram(name, text));
    const [was, is] = [splitTests(path, before), splitTests(path, after)];
    const changesTests = isCode ? was.tests !== is.tests : holdsTests(name);
    const changesSource = isCode && (was.source.trim() !== is.source.trim() || before === null || after === null);
    if (changesTests) files.tests.push(file);
    if (changesSource) files.source.push(file);
    if (isSetupInput(name) && !isLockFile(name)) {
      const kept = new Set(packageNamesIn(after ?? ''));
      files.droppedNames.push(...packageNamesIn(before ?? '').filter((each) => !kept.has(each)));
    }
    files.isOnlySource &&= changesSource && !changesTests;
  }
  return files;
}

/** A file with a new text, or with null if it is to be removed. */
export type Edit = Pick<ChangedFile, 'path' | 'mode'> & { text: string | null };

/** The file as it was on the base, but with the tests that it has inside it on the tip. */
export function undoSource({ path, mode, before, after }: ChangedFile): Edit {
  const [was, is] = [splitTests(path, before), splitTests(path, after)];
  const keepsText = before === null || was.tests === is.tests;
  return { path, mode, text: keepsText ? before : `${was.source}\n${is.tests}` };
}

export const breakSource = ({ path, mode, after }: ChangedFile): Edit => ({
  path,
  mode,
  text: languageOf(path).failOnLoad?.(after ?? '') ?? BROKEN,
});

export const writeBlob = (clone: Clone, text: string): Promise<string> =>
  clone.run(['hash-object', '-w', '--no-filters', '--stdin'], { input: Buffer.from(text || '\n', 'latin1') });

/** The tree of a commit with these edits made. */
export async function editTree(clone: Clone, commit: string, edits: Edit[]): Promise<string> {
  if (edits.length === 0) return clone.readTreeId(commit);
  const index = join(clone.path, `index-${randomUUID()}`);
  const indexed = clone.within((env) => ({ ...env, GIT_INDEX_FILE: index }));
  try {
    let input = '';
    for (const { path, mode, text } of edits) {
      const entry = text === null ? `0 ${'0'.repeat(40)}` : `${mode} ${await writeBlob(clone, text)}`;
      input += `${entry}\t${clone.toRoot(path)}\0`;
    }
    await indexed.run(['read-tree', commit]);
    await indexed.run(['update-index', '-z', '--index-info'], { input });
    return await indexed.run(['write-tree']);
  } finally {
    rmSync(index, { force: true });
  }
}
