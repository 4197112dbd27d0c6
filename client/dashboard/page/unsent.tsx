import type { Status } from '../../../workflows/schemas/status.js';
import { hasEnded } from '../../../workflows/schemas/vocabulary.js';
import { commentsOf, quoteComment } from './comments.js';
import { dropDrafts, keysOf, useDrafts } from './drafts.js';
import { Panel } from './parts.js';

/** Drafts whose field is gone, because a card was answered elsewhere or withdrawn, or because the build ended. */
export function Unsent({ status }: { status: Status }) {
  const keys = keysOf(status.id);
  const hasField = (key: string) =>
    key === keys.steer
      ? !hasEnded(status.state)
      : status.cards.some(({ id }) => key === keys.note(id) || key.startsWith(keys.comments(id)));
  const drafts = useDrafts(keys.all).filter(({ key, text }) => text.trim() && !hasField(key));
  const notes = drafts.filter(({ key }) => !key.startsWith(keys.allComments));
  const comments = commentsOf(drafts.filter((draft) => !notes.includes(draft)));
  if (drafts.length === 0) return null;
  const discard = (
    <button type="button" onClick={() => dropDrafts(drafts)}>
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
