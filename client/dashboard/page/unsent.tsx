import type { Status } from '../../../workflows/schemas/status.js';
import { hasEnded } from '../../../workflows/schemas/vocabulary.js';
import { findRevisable } from './answer.js';
import { commentsOf, quoteComment } from './comments.js';
import { dropDrafts, keysOf, useDrafts } from './drafts.js';
import { Panel } from './parts.js';

/** Drafts whose field is gone, because a card was answered elsewhere or withdrawn, or because the build ended. */
export function Unsent({ status }: { status: Status }) {
  const keys = keysOf(status.id);
  const inUse = [...status.cards.map(({ id }) => keys.note(id)), !hasEnded(status.state) && keys.steer];
  const drafts = useDrafts(keys.all);
  const notes = drafts.filter(({ key, text }) => text.trim() && !inUse.includes(key) && !key.startsWith(keys.comments));
  const comments = findRevisable(status) ? [] : commentsOf(keys.comments, drafts);
  if (notes.length + comments.length === 0) return null;
  const discard = (
    <button type="button" onClick={() => dropDrafts([...notes, ...comments])}>
      Discard
    </button>
  );
  return (
    <Panel title="Your drafts" aside={discard}>
      <p class="quiet">
        The build moved on without confirming that it has these, so they are kept for you to copy. The timeline shows
        every answer that arrived.
      </p>
      {[...notes.map(({ text }) => text), ...comments.map(quoteComment)].map((text, index) => (
        <p key={index} class="verbatim quoted">
          {text}
        </p>
      ))}
    </Panel>
  );
}
