import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { INDEXED, REFS } from '../core/plans/names.js';
import { indexDocuments, type RefFault, type RefsIndex, renderIndex } from '../core/plans/refs.js';
import { messageOf } from '../core/system/errors.js';
import { writeAtomically } from '../core/system/files.js';
import { InputError } from './errors.js';
import { readText } from './input/text.js';

const MAX_DOCUMENT_BYTES = 2 * 2 ** 20;

export interface Refs {
  index: RefsIndex;
  faults: RefFault[];
  /** The path of `refs.json`, which is written only if there is no fault. */
  file: string;
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Indexes whichever plan documents a folder holds. Outside a repository, paths are from the folder. */
export async function indexFolder(given: string): Promise<Refs> {
  const wanted = `Name the folder that holds ${INDEXED.join(', ')} or some of them.`;
  if (!existsSync(given) || !statSync(given).isDirectory()) throw new InputError(`${given} is not a folder. ${wanted}`);
  const folder = realpathSync(given);
  const names = INDEXED.filter((name) => existsSync(join(folder, name)));
  if (names.length === 0) throw new InputError(`${given} has no plan document. ${wanted}`);
  const root = repositoryOf(folder) ?? folder;
  const documents: Record<string, string> = {};
  for (const name of names)
    documents[relative(root, join(folder, name))] = await readText(join(given, name), MAX_DOCUMENT_BYTES);

  const { index, faults } = indexDocuments(documents);
  const file = join(given, REFS);
  try {
    if (faults.length === 0) writeAtomically(file, renderIndex(index));
  } catch (error) {
    throw new InputError(`${file} cannot be written: ${messageOf(error)}`);
  }
  return { index, faults, file };
}
