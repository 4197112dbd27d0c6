import { draftMissing } from '../../core/design/drafts.js';
import { owe } from '../../core/design/edits.js';
import {
  factsOf,
  fieldsOf,
  isObject,
  openRecords,
  type Records,
  readJson,
  readRecords,
  setFact,
  setField,
  textAt,
  writeJson,
  writeRecords,
} from '../../core/design/records.js';
import { DesignStore } from '../../core/design/store.js';
import { type Answers, type Direction, type Edits, QUESTIONS } from '../../workflows/schemas/design.js';
import { InputError } from '../errors.js';
import { propose } from './directions/propose.js';
import { bundledFontAt, fontPath, licenceOf, licencePath, readFont } from './directions/typefaces.js';
import { factsIn } from './facts.js';
import { mediaOf, storeUploads, type UploadKind } from './uploads.js';

const DRAFT = DesignStore.runtime('draft.json');

export interface Draft {
  answers: Answers;
  round: number;
}

/** Each answer comes from the draft, or else from the store, or else from package.json. */
export function readDraft(store: DesignStore): Draft {
  const draft = readJson(store, DRAFT);
  const { answers: drafted, round } = draft;
  const stored = readRecords(store).answers;
  // If an answer changed in the store after it was drafted, the store's version wins.
  const current = Object.entries(isObject(drafted) ? drafted : {}).filter(
    ([key]) => textAt(draft, `over.${key}`) === textAt(stored, key),
  );
  const found = Object.fromEntries(factsIn(store.project).map(({ name, value }) => [name, value]));
  const all = { name: found.name, purpose: found.description, ...stored, ...Object.fromEntries(current) };
  const answers = Object.fromEntries(Object.keys(QUESTIONS).map((key) => [key, textAt(all, key)])) as Answers;
  return { answers, round: typeof round === 'number' ? round : 0 };
}

export function saveDraft(store: DesignStore, more: { answers?: Partial<Answers>; round?: number }): void {
  const draft = readJson(store, DRAFT);
  const answers = { ...(isObject(draft.answers) && draft.answers), ...more.answers };
  const replaced = Object.keys(more.answers ?? {}).map((key) => [key, textAt(readRecords(store).answers, key)]);
  const over = { ...(isObject(draft.over) && draft.over), ...Object.fromEntries(replaced) };
  writeJson(store, DRAFT, { ...draft, ...more, answers, over });
}

export const dropDraft = (store: DesignStore): void => store.remove(DRAFT);

function preferredUpload(store: DesignStore, kind: UploadKind): string | undefined {
  const media = mediaOf(store).filter((each) => each.kind === kind);
  const inUse = textAt(readRecords(store).cue, kind === 'asset' ? 'logo' : 'fonts.display.file');
  return (media.find(({ waiting, path }) => waiting || path === inUse) ?? media[0])?.path;
}

export const proposals = (store: DesignStore): Direction[] =>
  propose({
    project: store.project,
    ...readDraft(store),
    logo: preferredUpload(store, 'asset'),
    font: preferredUpload(store, 'font'),
  });

/** Returns every value that the documents state, by its label. */
export const statementsOf = (records: Records): Record<string, string> => ({
  ...fieldsOf(records),
  'Display face': textAt(records, 'cue.fonts.display'),
  'Text face': textAt(records, 'cue.fonts.text'),
  Logo: textAt(records, 'cue.logo'),
});

export function changesBetween(before: Record<string, string>, after: Record<string, string>): Edits {
  const all = Object.entries(after).map(([field, value]) => [field, { original: before[field] ?? '', value }] as const);
  return Object.fromEntries(all.filter(([, { original, value }]) => original !== value));
}

const bundledFontsOf = (records: Records) =>
  ['display', 'text'].flatMap((use) => bundledFontAt(textAt(records, `cue.fonts.${use}.file`)) ?? []);

/** Writes the store and drafts the documents that are missing. Null keeps the direction that the store has. */
export function submitInterview(store: DesignStore, choice: string | null): void {
  const { answers } = readDraft(store);
  if (!answers.purpose.trim()) throw new InputError('The purpose is empty. Say what the product is for.');
  const records = openRecords(store);
  const [before, earlierFonts] = [statementsOf(records), bundledFontsOf(records)];
  const direction = proposals(store).find(({ name }) => name === choice);
  if (choice === null ? Object.keys(records.cue).length === 0 : !direction)
    throw new InputError('That direction is not among the proposals for these answers. Reload, and choose again.');

  const isUploaded = mediaOf(store).some(({ kind, waiting }) => kind === 'asset' && waiting);
  Object.assign(records.cue, direction, { logo: (!isUploaded && records.cue.logo) || preferredUpload(store, 'asset') });
  for (const fact of factsIn(store.project)) {
    const isTheirs = factsOf(records).some(({ name, source }) => name === fact.name && source !== fact.source);
    if (fact.name !== 'name' && !isTheirs) setFact(records, fact);
  }
  for (const [key, value] of Object.entries(answers))
    if (!(key in records.answers) || value !== before[`answers.${key}`])
      setField(records, `answers.${key}`, value.trim(), 'interview');

  // The draft goes last, so that after a crash the same interview can be submitted again.
  const fonts = bundledFontsOf(records);
  storeUploads(store);
  for (const id of fonts) {
    store.write(fontPath(id), readFont(id));
    store.write(licencePath(id), licenceOf(id));
  }
  if (Object.keys(store.documents()).length > 0) owe(store, changesBetween(before, statementsOf(records)));
  writeRecords(store, records);
  for (const id of earlierFonts.filter((each) => !fonts.includes(each)))
    for (const path of [fontPath(id), licencePath(id)]) store.remove(path);
  draftMissing(store);
  dropDraft(store);
}
