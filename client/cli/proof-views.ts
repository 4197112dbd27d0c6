import { describeSearch, type Entry, holds, listFirst, listSections, summarize } from '../../workflows/rules/proof.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { Proof, Status } from '../index.js';
import { indent, oneLine, paint } from './output.js';

/** The report lists them all. */
const MOST_LISTED = 4;

export const proofLine = (proof: Proof): string => (holds(proof.level) ? paint.green : paint.red)(summarize(proof));

const short = (text: string) => truncate(oneLine(text), 110);

function entryView({ text, names }: Entry): string {
  const listed = listFirst(names, MOST_LISTED, short).join('\n');
  return text === undefined ? listed : [short(text), indent(listed)].filter(Boolean).join('\n');
}

/** The start of each list that speaks against a build's change, or limits its proof. It is empty if there is none. */
export function concernsView(status: Status): string {
  const { proof } = status;
  if (!proof) return '';
  const lists = listSections(proof)
    .filter(({ isConcern }) => isConcern)
    .map(({ heading, entries }) => {
      const listed = listFirst(entries, MOST_LISTED, entryView).join('\n');
      return `${paint.yellow(heading)}\n${indent(listed)}`;
    });
  const search = describeSearch(proof, status);
  return [...lists, ...(search ? [paint.dim(search)] : [])].join('\n');
}
