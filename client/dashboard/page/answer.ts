import { useLayoutEffect, useState } from 'preact/hooks';
import type { CardStatus, OptionStatus, Status } from '../../../workflows/schemas/status.js';
import { commentsOf, composeNote } from './comments.js';
import { dropDrafts, keysOf, useDraft, useDrafts } from './drafts.js';
import { capital, count } from './format.js';
import { useAction } from './live.js';
import { pathOf } from './route.js';

/** The card that approves finished work. Only its "revise" can take comments on the diff. */
export const findRevisable = ({ cards, phase }: Pick<Status, 'cards'> & Partial<Pick<Status, 'phase'>>) =>
  cards.find(({ kind }) => kind === 'approval' && phase === 'deliver');

/** The words on an option's button. An option that an agent offered has only a label. */
export const nameOption = ({ isQuestion }: CardStatus, { id, label }: OptionStatus): string =>
  id.startsWith('option-') ? label : isQuestion && id === 'retry' ? 'Answer' : capital(id);

/** A card's drafts, and the sending of an answer with them. */
export function useAnswer(build: string, card: CardStatus, takesComments: boolean) {
  const keys = keysOf(build);
  const action = useAction();
  const [isAnswered, setAnswered] = useState(false);
  const [note, cap] = [useDraft(keys.note(card.id)), useDraft(keys.cap(card.id))];
  const comments = commentsOf(useDrafts(keys.comments(card.id)));
  const text = composeNote(note.text, comments);
  const takers = card.options.filter((option) => option.note);
  const quote = (option: OptionStatus) => `“${nameOption(card, option)}”`;

  // A refusal is about what had been typed, and goes once that changes.
  useLayoutEffect(() => action.refuse(''), [text, cap.text]);

  /** Says why, if the option lacks a note that it needs, or would drop one. */
  function accepts(option: OptionStatus): boolean {
    const written = [note.text.trim() && 'note', comments.length > 0 && count(comments.length, 'comment')];
    if (option.note === 'required' && !text)
      action.refuse(`${quote(option)} needs a note${takesComments ? ', or a comment on a line of the change' : ''}.`);
    else if (!option.note && text && takers.length > 0)
      action.refuse(
        `${quote(option)} would drop your ${written.filter(Boolean).join(' and ')}. Choose ${takers.map(quote).join(' or ')}, or delete what you wrote.`,
      );
    else return true;
    return false;
  }

  async function answer(option: OptionStatus, budgetUsd?: number): Promise<boolean> {
    if (action.busy || isAnswered || !accepts(option)) return false;
    const body = { option: option.id, note: (option.note && text) || undefined, budgetUsd };
    if (!(await action.send(pathOf(build, 'cards', card.id), body))) return false;
    setAnswered(true);
    dropDrafts([cap, ...(option.note ? [note, ...comments] : [])]);
    return true;
  }

  return { action, isClosed: action.busy || isAnswered, note, cap, comments, takers, accepts, answer };
}
