import type { Draft } from './drafts.js';

/** The line of a diff that a comment is on. A removed line has the number that it had before the change. */
export type Anchor = [file: string, number: number, line: string];

export interface Comment extends Draft {
  anchor: Anchor;
}

const MAX_QUOTED = 200;

export const commentKey = (prefix: string, [file, number, line]: Anchor): string =>
  prefix + JSON.stringify([file, number, line.slice(0, MAX_QUOTED)]);

/** Reads drafts of comments, and sorts them by file and then by line. */
export const commentsOf = (drafts: Draft[]): Comment[] =>
  drafts
    .filter(({ text }) => text.trim())
    .map((draft): Comment => ({ ...draft, anchor: JSON.parse(draft.key.slice(draft.key.indexOf('['))) }))
    .sort(({ anchor: a }, { anchor: b }) => a[0].localeCompare(b[0]) || a[1] - b[1]);

export const nameLine = ([file, number, line]: Anchor): string =>
  `${line.startsWith('-') ? 'removed line' : 'line'} ${number} of ${file}`;

/** The line is quoted, because its number can be another by the time that an agent reads this. */
export const quoteComment = ({ anchor, text }: Comment): string =>
  `On ${nameLine(anchor)}:\n> ${anchor[2].slice(1).trimEnd()}\n${text.trim()}`;

/** The first line of a revision's note becomes the title of its task. */
export function composeNote(note: string, comments: Comment[]): string {
  const first = note.trim() || (comments.length > 0 ? 'Address these comments on the change.' : '');
  return [first, ...comments.map(quoteComment)].join('\n\n');
}
