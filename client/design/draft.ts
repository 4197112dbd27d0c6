import { editedFields, fieldsOf, readJson, readRecords, textAt, writeJson } from '../../core/design/records.js';
import { firstStatedIn } from '../../core/design/stated.js';
import { DesignStore } from '../../core/design/store.js';
import { isRecord } from '../../core/system/collections.js';
import {
  type Answers,
  FACES,
  type Face,
  familyField,
  KEEPABLE,
  kindOf,
  QUESTIONS,
} from '../../workflows/schemas/design.js';
import { factsIn } from './facts.js';
import { familyOf } from './fonts.js';
import { dropUploads, mediaOf } from './uploads.js';

const DRAFT = DesignStore.runtime('draft.json');

/** The interview so far. */
export interface Draft {
  answers: Answers;
  round: number;
  /** The family for each face, whatever the direction. If it is empty, the direction chooses. */
  fonts: Record<Face, string>;
  /** The fields of the present look that a new direction leaves as they are. */
  keep: string[];
  /** The direction that is ticked. */
  choice: string;
}

export type DraftChange = Partial<Pick<Draft, 'round' | 'keep' | 'choice'>> & {
  answers?: Partial<Answers>;
  fonts?: Partial<Draft['fonts']>;
};

/** Each answer comes from the store, or else from the owner's documents, or else from package.json. */
function startingAnswers(store: DesignStore): Answers {
  const found = Object.fromEntries(factsIn(store.project).map(({ name, value }) => [name, value]));
  const all = { name: found.name, purpose: found.description };
  const [stated, stored] = [firstStatedIn(store.documents()), readRecords(store).answers];
  const answer = (key: string) =>
    key in stored ? textAt(stored, key) : (stated[`answers.${key}`] ?? textAt(all, key));
  return Object.fromEntries(Object.keys(QUESTIONS).map((key) => [key, answer(key)])) as Answers;
}

/** A new upload is used, and otherwise a font that the owner chose: on the page, or in the documents. */
function startingFont(store: DesignStore, face: Face): string {
  const own = mediaOf(store).filter(({ kind }) => kind === 'font');
  const uploaded = own.filter(({ waiting }) => waiting)[FACES.indexOf(face)];
  if (uploaded) return familyOf(uploaded.path);
  const [records, field] = [readRecords(store), familyField(face)];
  const [family, file] = [textAt(records, field), textAt(records, `cue.fonts.${face}.file`)];
  if (!family) return firstStatedIn(store.documents())[field] ?? '';
  return !file || own.some(({ path }) => path === file) || editedFields(records).includes(field) ? family : '';
}

/** What a new direction would replace: the store's look, or until it has one, what DESIGN.md says. */
export function presentLook(store: DesignStore): Record<string, string> {
  const records = readRecords(store);
  const all = Object.keys(records.cue).length > 0 ? fieldsOf(records) : firstStatedIn(store.documents());
  return Object.fromEntries(KEEPABLE.flatMap((field) => (all[field] ? [[field, all[field]]] : [])));
}

export function readDraft(store: DesignStore): Draft {
  const [draft, records] = [readJson(store, DRAFT), readRecords(store)];
  const { answers, round, fonts, keep } = draft;
  // If an answer changed in the store after it was drafted, the store's version wins.
  const drafted = Object.keys(QUESTIONS)
    .filter(
      (key) => isRecord(answers) && key in answers && textAt(draft, `over.${key}`) === textAt(records.answers, key),
    )
    .map((key) => [key, textAt(draft, `answers.${key}`)]);
  const fontOf = (face: Face) => (isRecord(fonts) && face in fonts ? textAt(fonts, face) : startingFont(store, face));
  const notes = KEEPABLE.filter((field) => kindOf(field) === 'text');
  const owners = Object.keys(records.cue).length > 0 ? editedFields(records) : notes;
  return {
    answers: { ...startingAnswers(store), ...Object.fromEntries(drafted) },
    round: typeof round === 'number' ? round : 0,
    fonts: { display: fontOf('display'), text: fontOf('text') },
    keep: Object.keys(presentLook(store)).filter((field) => (Array.isArray(keep) ? keep : owners).includes(field)),
    choice: textAt(draft, 'choice'),
  };
}

export function saveDraft(store: DesignStore, more: DraftChange): void {
  const draft = readJson(store, DRAFT);
  const merged = (key: string, added?: object) => ({ ...(isRecord(draft[key]) && draft[key]), ...added });
  const replaced = Object.keys(more.answers ?? {}).map((key) => [key, textAt(readRecords(store).answers, key)]);
  writeJson(store, DRAFT, {
    ...draft,
    ...more,
    answers: merged('answers', more.answers),
    fonts: merged('fonts', more.fonts),
    over: merged('over', Object.fromEntries(replaced)),
  });
}

export function forgetFont(store: DesignStore, family: string): void {
  for (const face of FACES)
    if (textAt(readJson(store, DRAFT), `fonts.${face}`) === family) saveDraft(store, { fonts: { [face]: undefined } });
}

/** Whether the owner has typed an answer or uploaded a file that the store does not have yet. */
export const hasUnsentWork = (store: DesignStore): boolean =>
  JSON.stringify(readDraft(store).answers) !== JSON.stringify(startingAnswers(store)) ||
  mediaOf(store).some(({ waiting }) => waiting);

export function dropDraft(store: DesignStore): void {
  dropUploads(store);
  store.remove(DRAFT);
}
