import { disagreements } from '../../core/design/disagreements.js';
import { applyStaged, owe, stagedEdits, unstage } from '../../core/design/edits.js';
import {
  fieldsOf,
  openRecords,
  readRecords,
  setEdited,
  setField,
  textAt,
  writeRecords,
} from '../../core/design/records.js';
import { type DesignStore, isMedia } from '../../core/design/store.js';
import { FACES, familyField, labelOf } from '../../workflows/schemas/design.js';
import { InputError } from '../errors.js';
import { forgetFont } from './draft.js';
import { familyOf, fontNamed, swapBundledFonts } from './fonts.js';
import { dropUpload, storeUploads } from './uploads.js';

/** Gives each face the file of the family that `values` names for it. */
function changeFontFiles(store: DesignStore, values: Record<string, string | undefined>): void {
  const records = openRecords(store);
  for (const face of FACES) {
    const family = values[familyField(face)];
    if (!family) continue;
    const [field, { file }] = [`cue.fonts.${face}.file`, fontNamed(store, family)];
    const original = textAt(records, field);
    const isMentioned = original && Object.values(store.documents()).some((text) => text.includes(original));
    if (isMentioned) owe(store, { [field]: { original, value: file } });
    setField(records, field, file, 'edit');
  }
  swapBundledFonts(store, readRecords(store), records, () => writeRecords(store, records));
}

/** Moves the staged edits into the store, with the files that they need. */
export function applyToStore(store: DesignStore): void {
  const staged = Object.entries(stagedEdits(store)).map(([field, { value }]) => [field, value]);
  changeFontFiles(store, Object.fromEntries(staged));
  if (staged.length > 0) storeUploads(store);
  applyStaged(store);
}

/** Gives the store the value that the documents have for a field. */
export function adopt(store: DesignStore, field: string): void {
  const value = disagreements(store)[field]?.original;
  if (!value) throw new InputError(`The documents give no other value for ${labelOf(field)}. Reload the page.`);
  changeFontFiles(store, { [field]: value });
  const records = openRecords(store);
  setEdited(records, field, value);
  writeRecords(store, records);
}

/** Removes a logo or a font, whether it is stored or only uploaded. An upload goes first, if both have the path. */
export function removeMedium(store: DesignStore, path: string): void {
  if (!isMedia(path)) return;
  const wasUploaded = dropUpload(store, path);
  if (wasUploaded && store.read(path)) return;
  const records = openRecords(store);
  const face = FACES.find((each) => textAt(records, `cue.fonts.${each}.file`) === path);
  if (face && !wasUploaded)
    throw new InputError(
      `${path} is the ${labelOf(familyField(face)).toLowerCase()}. Choose another font and apply that first.`,
    );
  for (const [field, { value }] of Object.entries(stagedEdits(store)))
    if (field.startsWith('cue.fonts.') ? value === familyOf(path) : value === path) unstage(store, field);
  forgetFont(store, familyOf(path));
  const isLogo = fieldsOf(records)['cue.logo'] === path;
  if (Object.values(store.documents()).some((text) => text.includes(path)))
    owe(store, { [isLogo ? 'cue.logo' : `file.${path}`]: { original: path, value: '' } });
  if (isLogo) writeRecords(store, { ...records, cue: { ...records.cue, logo: undefined } });
  store.remove(path);
}
