import { type Edits, isFontDetail, kindOf, labelOf } from '../../workflows/schemas/design.js';
import { owe, owedEdits, settleOwed, stagedEdits } from './edits.js';
import { fieldsOf, readJson, readRecords, writeJson } from './records.js';
import { firstStatedIn, mentions, statesIn, type Texts } from './stated.js';
import { DesignStore } from './store.js';
import { linesOf } from './words.js';

const IGNORED = DesignStore.runtime('ignored.json');

/** The values of the store that the documents do not give. `original` is what they give instead, if anything. */
function compare(fields: Record<string, string>, documents: Texts): Edits {
  // An answer may repeat a colour, as a constraint does. That must not hide a change to the palette itself.
  const answers = new Set(Object.values(fields).flatMap(linesOf));
  const lines = documents['DESIGN.md']?.split('\n').filter((line) => !answers.has(line.trim()));
  const read = (texts: Texts) => ({ states: statesIn(texts), stated: firstStatedIn(texts) });
  const [both, colours] = [read(documents), read({ 'DESIGN.md': lines?.join('\n') ?? '' })];
  const singly = Object.entries(documents).map(([name, text]) => read({ [name]: text }));
  const edits: Edits = {};
  for (const [field, value] of Object.entries(fields)) {
    if (!value || documents[field.startsWith('cue.') ? 'DESIGN.md' : 'PRODUCT.md'] === undefined) continue;
    // Both documents may give an answer, and the owner may have changed either. A title need not be the product's name.
    const giving = field === 'answers.name' ? [] : singly.filter(({ stated }) => stated[field]);
    const sources = kindOf(field) === 'colour' ? [colours] : [...giving, both];
    const differing = sources.find(({ states }) => !states(field, value));
    if (differing) edits[field] = { original: differing.stated[field] ?? '', value };
  }
  return edits;
}

/** Where the documents and the store differ for a reason other than a pending edit, as after a change by hand. */
export function disagreements(store: DesignStore): Edits {
  const [owed, ignored] = [owedEdits(store), readJson(store, IGNORED)];
  const all = Object.entries(compare(fieldsOf(readRecords(store)), store.documents()));
  return Object.fromEntries(
    all.filter(([field, edit]) => !owed[field] && JSON.stringify(ignored[field]) !== JSON.stringify(edit)),
  );
}

/** A disagreement is noticed again when either side changes. */
export const ignoreDisagreements = (store: DesignStore): void =>
  writeJson(store, IGNORED, { ...readJson(store, IGNORED), ...disagreements(store) });

/** Owes the documents the changes from `before` to `after`. Where the store had no value, the documents' own is the old one. */
export function oweChanges(store: DesignStore, before: Record<string, string>, after: Record<string, string>): void {
  const documents = store.documents();
  if (Object.keys(documents).length === 0) return;
  const stated = firstStatedIn(documents);
  const changed = Object.entries(after).filter(([field, value]) => value !== (before[field] ?? ''));
  owe(
    store,
    Object.fromEntries(
      changed.map(([field, value]) => [field, { original: before[field] || stated[field] || '', value }]),
    ),
  );
}

/** Settles the changes that the documents have already, as one that was just drafted or imported does. */
export function settleStated(store: DesignStore): void {
  const documents = store.documents();
  const [states, text] = [statesIn(documents), Object.values(documents).join('\n')];
  const done = Object.entries(owedEdits(store)).filter(([field, { original, value }]) => {
    const hasArrived = kindOf(field) !== 'request' && (isFontDetail(field) || states(field, value));
    return hasArrived && !(original && mentions(text, field, original));
  });
  settleOwed(store, Object.fromEntries(done));
}

/** A sentence for each way in which the documents, the store and the page are out of step. */
export function warningsOf(store: DesignStore): string[] {
  const sentence = (start: string, edits: Edits) =>
    Object.keys(edits).length > 0 ? `${start}: ${[...new Set(Object.keys(edits).map(labelOf))].join(', ')}.` : [];
  return [
    sentence('Staged, and not applied yet', stagedEdits(store)),
    sentence('In the store, but not yet in the documents', owedEdits(store)),
    sentence('The documents and the store disagree on', disagreements(store)),
  ].flat();
}
