import { type Edits, type Face, FIELDS, kindOf, labelOf } from '../../workflows/schemas/design.js';
import { isRecord } from '../system/collections.js';
import { orNull } from '../system/errors.js';
import { hash } from '../system/hash.js';
import { draftMissing } from './drafts.js';
import {
  openRecords,
  readJson,
  readRecords,
  setEdited,
  statementsOf,
  textAt,
  writeJson,
  writeRecords,
} from './records.js';
import { DesignStore } from './store.js';

const STAGED = DesignStore.runtime('staged.json');
/** Changes that the store has and the Markdown files have yet to get. */
const OWED = DesignStore.runtime('owed.json');

/** Release 0.1.0 owed these under their labels, and a font as JSON. */
const RENAMED_FONTS: Record<string, Face> = { 'Display face': 'display', 'Text face': 'text' };

/** Reads edits that this release or an earlier one saved. */
export function parseEdits(saved: unknown): Edits {
  const edits: Edits = {};
  for (const [name, edit] of Object.entries(isRecord(saved) ? saved : {})) {
    if (!isRecord(edit)) continue;
    const [original, value, face] = [textAt(edit, 'original'), textAt(edit, 'value'), RENAMED_FONTS[name]];
    if (!face) edits[name === 'Logo' ? 'cue.logo' : name] = { original, value };
    else
      for (const part of ['family', 'file', 'weight']) {
        const read = (font: string) =>
          textAt(
            orNull(() => JSON.parse(font)),
            part,
          );
        if (read(original) !== read(value))
          edits[`cue.fonts.${face}.${part}`] = { original: read(original), value: read(value) };
      }
  }
  return edits;
}

const readEdits = (store: DesignStore, path: string): Edits => parseEdits(readJson(store, path));

/** Saves edits that follow one another, in one write. A field keeps its first original, and one that is back at it is no edit. */
function writeEdits(store: DesignStore, path: string, ...series: Edits[]): void {
  const edits: Edits = {};
  for (const [field, { original, value }] of series.flatMap((each) => Object.entries(each))) {
    edits[field] = { original: edits[field]?.original ?? original, value };
    if (edits[field].original === value) delete edits[field];
  }
  if (Object.keys(edits).length > 0) writeJson(store, path, edits);
  else store.remove(path);
}

export const stagedEdits = (store: DesignStore): Edits =>
  Object.fromEntries(Object.entries(readEdits(store, STAGED)).filter(([field]) => Object.hasOwn(FIELDS, field)));

export function stage(store: DesignStore, field: string, value: string): void {
  writeEdits(store, STAGED, stagedEdits(store), { [field]: { original: textAt(readRecords(store), field), value } });
}

export function unstage(store: DesignStore, field: string): void {
  const edit = stagedEdits(store)[field];
  if (edit) stage(store, field, edit.original);
}

export const discardStaged = (store: DesignStore): void => store.remove(STAGED);

export const owedEdits = (store: DesignStore): Edits => readEdits(store, OWED);

export const owe = (store: DesignStore, edits: Edits): void => writeEdits(store, OWED, owedEdits(store), edits);

/** Owes the changes of a revision that was undone. They came before all that is owed now. */
export const oweAgain = (store: DesignStore, edits: Edits): void => writeEdits(store, OWED, edits, owedEdits(store));

export function withdrawRequest(store: DesignStore, field: string): void {
  const { [field]: _, ...rest } = owedEdits(store);
  if (kindOf(field) === 'request') writeEdits(store, OWED, rest);
}

export const forgetOwed = (store: DesignStore): void => store.remove(OWED);

/** Removes the changes that the documents now have. A field is still owed if the store has changed it again meanwhile. */
export function settleOwed(store: DesignStore, done: Edits): void {
  const [owed, stored] = [owedEdits(store), statementsOf(readRecords(store))];
  for (const [field, { value }] of Object.entries(done))
    owed[field] = { original: value, value: owed[field]?.value ?? stored[field] ?? value };
  writeEdits(store, OWED, owed);
}

/** Moves the staged edits into the store. They are dropped last, so a repeat after a crash finishes the job. */
export function applyStaged(store: DesignStore): void {
  const { request, ...edits } = stagedEdits(store);
  const records = openRecords(store);
  if (Object.keys(store.documents()).length > 0) owe(store, edits);
  if (request?.value.trim()) owe(store, { [`request.${hash(request.value).slice(0, 8)}`]: request });
  for (const [field, { value }] of Object.entries(edits)) setEdited(records, field, value);
  writeRecords(store, records);
  draftMissing(store);
  discardStaged(store);
}

export const describeEdits = (edits: Edits): string[] =>
  Object.entries(edits).map(([field, { original, value }]) => {
    const verb = kindOf(field) === 'request' ? '' : original ? `was ${JSON.stringify(original)}, is now ` : 'is ';
    return `${labelOf(field)}: ${verb}${JSON.stringify(value)}`;
  });
