import { join } from 'node:path';
import { DESIGN_SCHEMA_VERSION, FACES, FIELDS } from '../../workflows/schemas/design.js';
import { isRecord } from '../system/collections.js';
import { BlockedError, messageOf, orNull } from '../system/errors.js';
import { type DesignStore, RECORDS } from './store.js';

export type Json = Record<string, unknown>;

export interface Fact {
  name: string;
  value: string;
  source: string;
}

/** Throws for a file that a person has broken, so that it is fixed and not overwritten. */
function readStrictly(store: DesignStore, path: string): Json {
  const text = new TextDecoder().decode(store.read(path) ?? undefined);
  try {
    const value: unknown = JSON.parse(text.trim() || '{}');
    if (isRecord(value)) return value;
    throw new Error('it holds no object');
  } catch (error) {
    throw new BlockedError(`${join(store.folder, path)} is not valid JSON (${messageOf(error)}). Fix or remove it.`);
  }
}

export const readJson = (store: DesignStore, path: string): Json => orNull(() => readStrictly(store, path)) ?? {};

export function writeJson(store: DesignStore, path: string, value: unknown): void {
  store.write(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** The records as they are written, with any keys that a person added. */
export type Records = Record<keyof typeof RECORDS, Json>;

export const readRecords = (store: DesignStore, read = readJson): Records => ({
  context: read(store, RECORDS.context),
  answers: read(store, RECORDS.answers),
  cue: read(store, RECORDS.cue),
});

/** The records, if they can all be changed and written back. */
export function openRecords(store: DesignStore): Records {
  for (const path of Object.values(RECORDS)) store.checkWritable(path);
  const records = readRecords(store, readStrictly);
  const { schemaVersion } = records.context;
  if (typeof schemaVersion === 'number' && schemaVersion > DESIGN_SCHEMA_VERSION)
    throw new BlockedError(`${store.folder} has schemaVersion ${schemaVersion}, which is newer. Upgrade Nightyard.`);
  return records;
}

/** A record that has not changed keeps its bytes. */
export function writeRecords(store: DesignStore, records: Records): void {
  const present = readRecords(store);
  const next = { ...records, context: { schemaVersion: DESIGN_SCHEMA_VERSION, ...records.context } };
  for (const name of ['cue', 'context', 'answers'] as const)
    if (JSON.stringify(next[name]) !== JSON.stringify(present[name])) writeJson(store, RECORDS[name], next[name]);
}

export function textAt(record: Json, path: string): string {
  const value = path.split('.').reduce<unknown>((at, key) => (isRecord(at) ? at[key] : undefined), record);
  if (value === undefined || value === null) return '';
  if (Array.isArray(value) && !value.some(isRecord)) return value.join(', ');
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

export const fieldsOf = (records: Records): Record<string, string> =>
  Object.fromEntries(Object.keys(FIELDS).map((field) => [field, textAt(records, field)]));

const FONT_DETAILS = FACES.flatMap((face) => [`cue.fonts.${face}.file`, `cue.fonts.${face}.weight`]);

/** Every value that the documents may state. */
export const statementsOf = (records: Records): Record<string, string> => ({
  ...fieldsOf(records),
  ...Object.fromEntries(FONT_DETAILS.map((field) => [field, textAt(records, field)])),
});

/** The parts of the look that the owner set, and that a direction did not. */
export const editedFields = ({ context: { edited } }: Records): string[] => (Array.isArray(edited) ? edited : []);

export function setEdited(records: Records, field: string, value: string): void {
  setField(records, field, value, 'edit');
  if (field.startsWith('cue.')) records.context.edited = [...new Set([...editedFields(records), field])];
}

const FACTS_IN_ANSWERS = ['name', 'purpose', 'audience'];

export function setField(records: Records, field: string, value: string, source: string): void {
  const path = field.split('.');
  const key = path.pop() ?? '';
  let holder: Json = records;
  for (const name of path) {
    const inner = holder[name];
    // What a person has put there in another form is kept beside it.
    if (inner !== undefined && !isRecord(inner)) holder[`${name}Before`] = inner;
    holder = holder[name] = isRecord(inner) ? inner : {};
  }
  holder[key] = value;
  if (holder === records.answers && FACTS_IN_ANSWERS.includes(key)) setFact(records, { name: key, value, source });
}

export function setFact({ context }: Records, fact: Fact): void {
  context.facts ??= [];
  const { facts } = context;
  // Facts that a person has put in another form are left for that person to maintain.
  if (!Array.isArray(facts)) return;
  const known: unknown = facts.find((each) => isRecord(each) && each.name === fact.name);
  if (!isRecord(known)) facts.push(...(fact.value ? [fact] : []));
  else if (known.value !== fact.value) Object.assign(known, fact);
}

export const factsOf = ({ context: { facts } }: Records): Fact[] =>
  (Array.isArray(facts) ? facts.filter(isRecord) : []).map((fact) => ({
    name: textAt(fact, 'name'),
    value: textAt(fact, 'value'),
    source: textAt(fact, 'source'),
  }));
