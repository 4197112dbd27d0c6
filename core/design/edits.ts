import { type Edits, FIELDS, kindOf, labelOf } from '../../workflows/schemas/design.js';
import { orNull } from '../system/errors.js';
import { hash } from '../system/hash.js';
import { draftMissing } from './drafts.js';
import { isObject, openRecords, readJson, readRecords, setEdited, textAt, writeJson, writeRecords } from './records.js';
import { DesignStore } from './store.js';

const STAGED = DesignStore.runtime('staged.json');
/** Changes that the store has and the Markdown files have yet to get. */
const OWED = DesignStore.runtime('owed.json');

/** Release 0.1.0 owed these under their labels, and a font as JSON. */
const RENAMED: Record<string, string> = {
  'Display face': 'cue.fonts.display.family',
  'Text face': 'cue.fonts.text.family',
  Logo: 'cue.logo',
};

function readEdits(store: DesignStore, path: string): Edits {
  const edits: Edits = {};
  for (const [field, edit] of Object.entries(readJson(store, path))) {
    if (!isObject(edit)) continue;
    const read = (key: string): string =>
      (RENAMED[field] && orNull(() => JSON.parse(textAt(edit, key)).family)) || textAt(edit, key);
    edits[RENAMED[field] ?? field] = { original: read('original'), value: read('value') };
  }
  return edits;
}

/** A field keeps its first original, and one that is back at it is no edit. */
function addEdits(store: DesignStore, path: string, more: Edits): void {
  const edits = readEdits(store, path);
  for (const [field, { original, value }] of Object.entries(more)) {
    edits[field] = { original: edits[field]?.original ?? original, value };
    if (edits[field].original === value) delete edits[field];
  }
  if (Object.keys(edits).length > 0) writeJson(store, path, edits);
  else store.remove(path);
}

export const stagedEdits = (store: DesignStore): Edits =>
  Object.fromEntries(Object.entries(readEdits(store, STAGED)).filter(([field]) => Object.hasOwn(FIELDS, field)));

export function stage(store: DesignStore, field: string, value: string): void {
  addEdits(store, STAGED, { [field]: { original: textAt(readRecords(store), field), value } });
}

export function unstage(store: DesignStore, field: string): void {
  const edit = stagedEdits(store)[field];
  if (edit) stage(store, field, edit.original);
}

export const discardStaged = (store: DesignStore): void => store.remove(STAGED);

export const owedEdits = (store: DesignStore): Edits => readEdits(store, OWED);

export const owe = (store: DesignStore, edits: Edits): void => addEdits(store, OWED, edits);

export const forgetOwed = (store: DesignStore): void => store.remove(OWED);

/** Removes the changes that an agent has written into the documents. An import may have made others meanwhile. */
export function settleOwed(store: DesignStore, done: Edits): void {
  const owed = owedEdits(store);
  const rest = Object.entries({ ...done, ...owed }).map(([field, { original }]) => [
    field,
    { original: done[field]?.value ?? original, value: owed[field]?.value ?? original },
  ]);
  forgetOwed(store);
  owe(store, Object.fromEntries(rest));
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
