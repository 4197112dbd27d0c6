import { useState } from 'preact/hooks';
import { FIELDS, kindOf, MAX_FIELD_LENGTH, toColour } from '../../../workflows/schemas/design.js';
import type { View } from '../view.js';
import type { ProjectState } from './project.js';

/** The options of a list. `value` is among them even if the store has no such font or file. */
export function Options({ values, value, empty }: { values: string[]; value: string; empty?: string | undefined }) {
  return (
    <>
      {(empty || !value) && <option value="">{empty ?? 'Not set'}</option>}
      {[...new Set([...values, value])].filter(Boolean).map((each) => (
        <option key={each}>{each}</option>
      ))}
    </>
  );
}

export const familiesOf = ({ fonts }: View): string[] => fonts.map(({ family }) => family);
const logosOf = ({ media }: View) => media.flatMap(({ kind, path }) => (kind === 'asset' ? path : []));

/** One field of the document. What is typed is staged at once. */
export function Field({
  project: { view, save },
  field,
  hint,
}: {
  project: ProjectState;
  field: string;
  hint?: string;
}) {
  // Held only while the field has the focus or is not saved, so that a slower answer cannot move the caret.
  const [typed, setTyped] = useState<string | null>(null);
  const [isFocused, setFocused] = useState(false);
  const [edit, kind] = [view.staged[field], kindOf(field)];
  const stored = edit?.value ?? view.fields[field] ?? '';
  const parse = (text: string) => (kind === 'colour' ? toColour(text) : text);
  const isInvalid = typed !== null && parse(typed) === null;
  if (typed !== null && !isFocused && parse(typed) === stored) setTyped(null);
  const value = typed ?? stored;

  function change(next: string) {
    setTyped(next);
    if (kind === 'font' && !next) save(field, 'unstage', { field });
    else if (parse(next) !== null) save(field, 'stage', { field, value: parse(next) });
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
      {hint && <p class="hint">{hint}</p>}
      {kind === 'colour' ? (
        <div class="paint">
          <input {...shared} type="color" aria-label={`Pick: ${FIELDS[field]}`} value={toColour(stored) ?? '#808080'} />
          <input {...control} spellcheck={false} placeholder="Not set" />
        </div>
      ) : kind === 'font' || kind === 'file' ? (
        <select {...shared} id={field} value={value}>
          <Options
            values={kind === 'font' ? familiesOf(view) : logosOf(view)}
            value={value}
            empty={kind === 'file' ? 'None' : undefined}
          />
        </select>
      ) : field.endsWith('.name') ? (
        <input {...control} />
      ) : (
        <textarea rows={2} {...control} />
      )}
      {isInvalid && <p class="hint wrong">Not staged. Give it as #rrggbb or #rgb.</p>}
      {!edit && view.owedEdits[field] && <p class="hint owed">Not in the documents yet</p>}
      {edit && (
        <p class="was">
          <span>{kind === 'request' ? 'Staged' : `Was: ${edit.original || 'empty'}`}</span>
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
