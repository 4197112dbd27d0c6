import { z } from 'zod';
import { DOCUMENTS, type DocumentName, type Files, isKept, RECORDS } from '../../core/design/store.js';
import { isRecord } from '../../core/system/collections.js';
import { messageOf } from '../../core/system/errors.js';
import { DESIGN_SCHEMA_VERSION } from '../../workflows/schemas/design.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { unlocated, validate } from '../input/data.js';
import { megabytes } from '../input/text.js';

export const MAX_BUNDLE_BYTES = 32 * 2 ** 20;
const MAX_FILES = 1000;

export interface Bundle {
  files: Files;
  documents: Partial<Record<DocumentName, Buffer>>;
}

const bytes = z
  .string()
  .refine((text) => Buffer.from(text, 'base64').toString('base64') === text, 'is not base64; export it again')
  .transform((text) => Buffer.from(text, 'base64'));

const shape = z.object({
  files: z.array(z.object({ path: z.string(), base64: bytes })),
  documents: z.array(z.object({ path: z.enum(DOCUMENTS), base64: bytes })).default([]),
});

export function serialise({ files, documents }: Bundle): string {
  const listed = (all: Files) => Object.entries(all).map(([path, each]) => ({ path, base64: each.toString('base64') }));
  const bundle = { schemaVersion: DESIGN_SCHEMA_VERSION, files: listed(files), documents: listed(documents) };
  return `${JSON.stringify(bundle, null, 2)}\n`;
}

export function checkVersion(version: unknown, name: string): void {
  if (version === DESIGN_SCHEMA_VERSION) return;
  if (version === undefined)
    throw new InputError(`${name} has no schemaVersion. Give the JSON file that \`nightyard design export\` wrote.`);
  const isNewer = typeof version === 'number' && version > DESIGN_SCHEMA_VERSION;
  throw new InputError(
    `${name} has schemaVersion ${truncate(JSON.stringify(version), 40)}, and this Nightyard reads ${DESIGN_SCHEMA_VERSION}. ${isNewer ? 'Upgrade Nightyard.' : 'Export it again.'}`,
  );
}

export const oversize = (name: string): InputError =>
  new InputError(
    `${name} is too large: the size limit is ${megabytes(MAX_BUNDLE_BYTES)} and ${MAX_FILES} files. Remove some assets, and export it again.`,
  );

function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = truncate(messageOf(error).replace(/\s+/g, ' '), 120);
    throw new InputError(
      `${name} is not valid JSON (${cause}). Give the file as \`nightyard design export\` wrote it.`,
    );
  }
}

/** Checks all of a bundle: its version, then its size, then its paths. */
export function parseBundle(text: string, name: string): Bundle {
  const value = parseJson(text, name);
  checkVersion(isRecord(value) ? value.schemaVersion : undefined, name);
  if (Buffer.byteLength(text) > MAX_BUNDLE_BYTES) throw oversize(name);
  const { files, documents } = validate(shape, unlocated(value, name));
  if (files.length > MAX_FILES) throw oversize(name);
  const refuse = (path: string, why: string) =>
    new InputError(`${name}: the path ${JSON.stringify(truncate(path, 120))} ${why}. Export the bundle again.`);
  // Some file systems take two names that differ only in case for one.
  const folded = (path: string) => path.normalize().toLowerCase();
  const paths = files.map(({ path }) => folded(path));
  for (const [index, { path }] of files.entries()) {
    if (!isKept(path)) throw refuse(path, 'is outside the store, or in a part of it that no bundle holds');
    if (paths.some((other, at) => at !== index && `${other}/`.startsWith(`${paths[index]}/`)))
      throw refuse(path, 'is there twice');
  }
  if (files.length === 0) throw new InputError(`${name} holds no files. Export the bundle again.`);
  const byPath = (all: typeof files) => Object.fromEntries(all.map(({ path, base64 }) => [path, base64]));
  const bundle = { files: byPath(files), documents: byPath(documents) };
  for (const path of Object.values(RECORDS)) {
    const record = new TextDecoder().decode(bundle.files[path]).trim();
    if (record && !isRecord(parseJson(record, `${path} in ${name}`))) throw refuse(path, 'holds no JSON object');
  }
  const inner = /"schemaVersion"\s*:\s*(\d+)/.exec(bundle.files[RECORDS.context]?.toString() ?? '')?.[1];
  if (Number(inner) > DESIGN_SCHEMA_VERSION) checkVersion(Number(inner), `${RECORDS.context} in ${name}`);
  return bundle;
}
