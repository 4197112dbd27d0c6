import { oweChanges, settleStated } from '../../core/design/disagreements.js';
import { draftMissing } from '../../core/design/drafts.js';
import {
  editedFields,
  factsOf,
  openRecords,
  type Records,
  readRecords,
  setFact,
  setField,
  statementsOf,
  textAt,
  writeRecords,
} from '../../core/design/records.js';
import type { DesignStore } from '../../core/design/store.js';
import { isRecord } from '../../core/system/collections.js';
import { type Direction, FACES, familyField } from '../../workflows/schemas/design.js';
import { InputError } from '../errors.js';
import { propose } from './directions/propose.js';
import { type Draft, dropDraft, presentLook, readDraft } from './draft.js';
import { factsIn } from './facts.js';
import { fontNamed, swapBundledFonts } from './fonts.js';
import { mediaOf, storeUploads } from './uploads.js';

function preferredLogo(store: DesignStore): string | undefined {
  const logos = mediaOf(store).filter(({ kind }) => kind === 'asset');
  const inUse = textAt(readRecords(store).cue, 'logo');
  return (logos.find(({ waiting, path }) => waiting || path === inUse) ?? logos[0])?.path;
}

/** The fonts that the owner has chosen. One that is in use already keeps its weight. */
function chosenFonts(store: DesignStore, { fonts }: Draft): Partial<Direction['fonts']> {
  const weightOf = (face: string) => Number(textAt(readRecords(store), `cue.fonts.${face}.weight`)) || 400;
  const chosen = FACES.filter((face) => fonts[face]).map((face) => {
    const isInUse = textAt(readRecords(store), familyField(face)) === fonts[face];
    return [face, { ...fontNamed(store, fonts[face]), ...(isInUse && { weight: weightOf(face) }) }];
  });
  return Object.fromEntries(chosen);
}

const hasCue = (store: DesignStore) => Object.keys(readRecords(store).cue).length > 0;

export function proposals(store: DesignStore): Direction[] {
  const [draft, look] = [readDraft(store), presentLook(store)];
  const { answers, round } = draft;
  const colours = hasCue(store) ? [] : ['primary', 'accent'].flatMap((role) => look[`cue.palette.${role}`] ?? []);
  const brief = { project: store.project, answers, round, colours, fonts: chosenFonts(store, draft) };
  const directions = propose({ ...brief, logo: preferredLogo(store) });
  return directions.map((direction) => {
    const cue = { ...direction };
    for (const field of draft.keep) setField({ context: {}, answers: {}, cue }, field, look[field] ?? '', 'edit');
    return cue;
  });
}

function setLook(store: DesignStore, records: Records, draft: Draft, choice: string | null): void {
  const { cue, context } = records;
  const direction = proposals(store).find(({ name }) => name === choice);
  const hasLook = hasCue(store) || store.readDocument('DESIGN.md') !== null;
  if (choice === null ? !hasLook : !direction)
    throw new InputError('That direction is not among the proposals for these answers. Reload, and choose again.');
  const taken = direction || hasCue(store) ? {} : presentLook(store);
  for (const [field, value] of Object.entries(taken)) setField(records, field, value, 'DESIGN.md');
  const over = (key: string, added: object) => ({ [key]: { ...(isRecord(cue[key]) && cue[key]), ...added } });
  const fonts = direction?.fonts ?? chosenFonts(store, draft);
  const isUploaded = mediaOf(store).some(({ kind, waiting }) => kind === 'asset' && waiting);
  Object.assign(
    cue,
    direction && { ...direction, ...over('palette', direction.palette) },
    Object.keys(fonts).length > 0 && over('fonts', fonts),
    { logo: (!isUploaded && cue.logo) || preferredLogo(store) },
  );
  const kept = direction ? draft.keep : [...editedFields(records), ...Object.keys(taken)];
  context.edited = [...new Set([...kept, ...FACES.filter((face) => draft.fonts[face]).map(familyField)])];
}

/** Writes the store and drafts the documents that are missing. Null keeps the look of the store, or else of DESIGN.md. */
export function submitInterview(store: DesignStore, choice: string | null): void {
  const draft = readDraft(store);
  if (!draft.answers.purpose.trim()) throw new InputError('The purpose is empty. Say what the product is for.');
  const records = openRecords(store);
  const before = statementsOf(records);
  setLook(store, records, draft, choice);
  for (const fact of factsIn(store.project)) {
    const isTheirs = factsOf(records).some(({ name, source }) => name === fact.name && source !== fact.source);
    if (fact.name !== 'name' && !isTheirs) setFact(records, fact);
  }
  for (const [key, value] of Object.entries(draft.answers))
    if (!(key in records.answers) || value !== before[`answers.${key}`])
      setField(records, `answers.${key}`, value.trim(), 'interview');

  // The draft goes last, so that after a crash the same interview can be submitted again.
  storeUploads(store);
  swapBundledFonts(store, readRecords(store), records, () => {
    oweChanges(store, before, statementsOf(records));
    writeRecords(store, records);
  });
  draftMissing(store);
  settleStated(store);
  dropDraft(store);
}
