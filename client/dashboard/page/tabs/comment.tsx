import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CardStatus } from '../../../../workflows/schemas/status.js';
import { useAnswer } from '../answer.js';
import { type Anchor, nameLine } from '../comments.js';
import { fieldOf, useDraft, writeDraft } from '../drafts.js';
import { count } from '../format.js';
import { Outcome } from '../parts.js';

type CommentProps = { draftKey: string; anchor: Anchor; isEditing: boolean; onEdit(): void; onClose(): void };

/** A comment under its line. It is saved as it is typed, so "Done" only closes the field. */
export function LineComment({ draftKey, anchor, isEditing, onEdit, onClose }: CommentProps) {
  const draft = useDraft(draftKey);
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    field.current?.focus({ preventScroll: true });
    field.current?.form?.scrollIntoView({ block: 'nearest' });
  }, [isEditing]);
  function close(event: Event) {
    event.preventDefault();
    (event.currentTarget as Element).closest('.line')?.querySelector('button')?.focus();
    onClose();
  }
  function remove(event: Event) {
    close(event);
    writeDraft(draftKey, '');
  }
  return (
    <form class="comment" onSubmit={close}>
      {isEditing ? (
        <textarea ref={field} aria-label={`Your comment on ${nameLine(anchor)}`} rows={2} {...fieldOf(draft)} />
      ) : (
        <p class="verbatim">{draft.text}</p>
      )}
      {isEditing ? (
        <button key="done" type="submit">
          Done
        </button>
      ) : (
        <button key="edit" type="button" onClick={onEdit}>
          Edit
        </button>
      )}
      <button type="button" onClick={remove}>
        Delete
      </button>
    </form>
  );
}

/** Stays in sight under a diff, and sends all comments, with the card's note, as one revision. */
export function SendComments({ build, card }: { build: string; card: CardStatus }) {
  const { action, isClosed, note, comments, takers, answer } = useAnswer(build, card, true);
  const [revise] = takers;
  if (!revise || comments.length === 0) return null;
  return (
    <div class="send-comments row">
      <button type="button" class="primary" aria-disabled={isClosed} onClick={() => answer(revise)}>
        Send {count(comments.length, 'comment')} as one revision
      </button>
      {note.text.trim() && <small>Your note on the card goes with it.</small>}
      <Outcome action={action} />
    </div>
  );
}
