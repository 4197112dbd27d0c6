import { type Entry, listFirst, listNotes, listSections, summarize } from '../../../workflows/rules/proof.js';
import type { Status } from '../../../workflows/schemas/status.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import type { AdfSection } from './adf.js';

const MOST_LISTED = 10;

const short = (text: string) => truncate(text, 200);

function itemsOf({ text, names }: Entry): string[] {
  const listed = listFirst(names, MOST_LISTED, short);
  if (text === undefined) return listed;
  return [listed.length > 0 ? `${short(text)} (${listed.join('; ')})` : short(text)];
}

/** A build's proof for a comment: its sentence, and the start of each list. */
export function proofSections(status: Status): AdfSection[] {
  const { proof } = status;
  if (!proof) return [];
  return [
    ['', [summarize(proof), ...listNotes(proof, status)].join(' ')],
    ...listSections(proof).map(({ heading, entries }): AdfSection => [heading, entries.flatMap(itemsOf)]),
  ];
}
