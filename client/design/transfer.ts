import { createReadStream, existsSync, statSync } from 'node:fs';
import { text as textOf } from 'node:stream/consumers';
import { oweChanges, settleStated, warningsOf } from '../../core/design/disagreements.js';
import { designDraft, productDraft } from '../../core/design/drafts.js';
import { stagedEdits } from '../../core/design/edits.js';
import { readRecords, statementsOf } from '../../core/design/records.js';
import { rejectRevision } from '../../core/design/revisions.js';
import { DesignStore, DOCUMENTS, isMedia } from '../../core/design/store.js';
import { InputError } from '../errors.js';
import { readText } from '../input/text.js';
import { type Bundle, checkVersion, MAX_BUNDLE_BYTES, oversize, parseBundle, serialise } from './bundle.js';
import { dropDraft, hasUnsentWork } from './draft.js';

export interface Exported {
  markdown: string;
  bundle: string;
  /** Says which edits are pending, and where the documents and the store disagree. */
  warnings: string[];
}

export interface Imported {
  store: string;
  files: string[];
  /** The documents that were written. */
  written: string[];
  /** The documents that the project had already, which were left as they are. */
  kept: string[];
  /** A bundle of the store that was replaced. */
  backup: string | null;
  /** Says where the documents and the imported store disagree. */
  warnings: string[];
}

function bundleOf(store: DesignStore): Bundle {
  const documents = DOCUMENTS.map((name) => [name, store.readDocument(name)]).filter(([, content]) => content);
  return { files: store.files(), documents: Object.fromEntries(documents) };
}

function readable(store: DesignStore): string {
  const records = readRecords(store);
  const drafts = [productDraft(records), designDraft(records, store.paths().filter(isMedia))];
  // The documents are canonical, so each is shown too, unless it says just what the store does.
  const documents = Object.entries(store.documents())
    .filter(([, text]) => !drafts.includes(text))
    .map(([name, text]) => `# ${name}, as the project has it\n\n${text.trim().replace(/^/gm, '> ')}\n`);
  return [...drafts, ...documents].join('\n');
}

/** The text of the two files that an export writes. */
export function exportsOf(store: DesignStore): { markdown: string; bundle: string } {
  if (store.paths().length === 0)
    throw new InputError(`${store.project} has no design context. Make one with \`nightyard design\`.`);
  const text = serialise(bundleOf(store));
  parseBundle(text, `The bundle of ${store.folder}`);
  return { markdown: readable(store), bundle: text };
}

export async function exportDesign(store: DesignStore): Promise<Exported> {
  const { markdown, bundle } = exportsOf(store);
  return {
    markdown: store.write(DesignStore.exported('design-context.md'), markdown),
    bundle: store.write(DesignStore.exported('design-context.json'), bundle),
    warnings: warningsOf(store),
  };
}

async function readBundle(file: string): Promise<Bundle> {
  const stats = file === '-' ? undefined : statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size <= MAX_BUNDLE_BYTES)
    return parseBundle(await readText(file, MAX_BUNDLE_BYTES), file === '-' ? 'stdin' : file);
  // Another version may have another limit, so the version is looked for even in a file too large to read.
  const version = /"schemaVersion"\s*:\s*(\d+)/.exec(await textOf(createReadStream(file, { end: 4096 })))?.[1];
  if (version) checkVersion(Number(version), file);
  throw oversize(file);
}

export const importDesign = async (store: DesignStore, file: string): Promise<Imported> =>
  importBundle(store, await readBundle(file));

/** Makes the store what the bundle holds. Nothing changes until all of it has been checked. */
export function importBundle(store: DesignStore, { files, documents }: Bundle): Imported {
  if (!existsSync(store.project))
    throw new InputError(`There is no folder ${store.project}. Check the path, or create the folder first.`);
  if (Object.keys(stagedEdits(store)).length > 0)
    throw new InputError('The design here has staged edits. Apply or discard them in `nightyard design` first.');
  if (hasUnsentWork(store))
    throw new InputError(
      'An unfinished interview here has answers or uploads that an import would delete. Finish it, or discard its draft, in `nightyard design` first.',
    );
  const backupPath = DesignStore.exported(`before-import-${new Date().toISOString().replace(/\W/g, '')}.json`);
  for (const path of [...Object.keys(files), backupPath, DesignStore.runtime('any')]) store.checkWritable(path);

  const [earlier, before] = [store.paths(), statementsOf(readRecords(store))];
  const backup = earlier.length > 0 ? store.write(backupPath, serialise(bundleOf(store))) : null;
  // Where names ignore case, an earlier file that differs only in that is the one that is written.
  const incoming = new Set(Object.keys(files).map((path) => path.toLowerCase()));
  const gone = earlier.filter((path) => !Object.hasOwn(files, path));
  for (const path of gone) if (incoming.has(path.toLowerCase())) store.remove(path);
  for (const [path, content] of Object.entries(files)) store.write(path, content);
  for (const path of gone) if (!incoming.has(path.toLowerCase())) store.remove(path);
  dropDraft(store);
  rejectRevision(store);
  oweChanges(store, before, statementsOf(readRecords(store)));

  const [written, kept]: [string[], string[]] = [[], []];
  for (const name of DOCUMENTS) {
    const content = documents[name];
    if (content && store.writeDocument(name, content, null)) written.push(name);
    else if (store.readDocument(name)) kept.push(name);
  }
  settleStated(store);
  return { store: store.folder, files: Object.keys(files), written, kept, backup, warnings: warningsOf(store) };
}
