import { useState } from 'preact/hooks';
import { FIELDS, MAX_FIELD_LENGTH } from '../../../workflows/schemas/design.js';
import { isColour } from '../contrast.js';
import type { ProjectState } from './project.js';

/** One field of the document. What is typed is staged at once. */
export function Field({ project: { view, save }, field }: { project: ProjectState; field: string }) {
  // Held only while the field has the focus or is being saved, so that a slower answer cannot move the caret.
  const [typed, setTyped] = useState<string | null>(null);
  const [isFocused, setFocused] = useState(false);
  const edit = view.staged[field];
  const stored = edit?.value ?? view.fields[field] ?? '';
  const isColourField = field.startsWith('cue.palette.');
  const isInvalid = isColourField && typed !== null && !isColour(typed);
  if (typed !== null && !isFocused && (typed === stored || isInvalid)) setTyped(null);
  const value = typed ?? stored;

  function change(next: string) {
    setTyped(next);
    if (!isColourField || isColour(next)) save(field, 'stage', { field, value: next });
  }

  const shared = {
    disabled: view.locked,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => change(currentTarget.value),
    onFocus: () => setFocused(true),
    onBlur: () => setFocused(false),
  };
  const control = { ...shared, id: field, value, maxLength: MAX_FIELD_LENGTH, 'aria-invalid': isInvalid };
  return (
    <div class={`field${edit ? ' staged' : ''}`}>
      <label for={field}>{FIELDS[field]}</label>
      {isColourField ? (
        <div class="paint">
          <input
            {...shared}
            type="color"
            aria-label={`Pick: ${FIELDS[field]}`}
            value={isColour(stored) ? stored : '#000000'}
          />
          <input {...control} spellcheck={false} />
        </div>
      ) : field.endsWith('.name') ? (
        <input {...control} />
      ) : (
        <textarea rows={2} {...control} />
      )}
      {isInvalid && <p class="hint">Give it as #rrggbb.</p>}
      {edit && (
        <p class="was">
          <span>Was: {edit.original || 'empty'}</span>
          <button
            type="button"
            disabled={view.locked}
            aria-label={`Undo: ${FIELDS[field]}`}
            onClick={() => {
              setTyped(null);
              save(field, 'unstage', { field });
            }}
          >
            Undo
          </button>
        </p>
      )}
    </div>
  );
}
