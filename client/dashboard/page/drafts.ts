import { useEffect, useState } from 'preact/hooks';

// All that a person types is kept in the browser's storage until the server has taken it. So it survives navigation
// and a reload, and is the same in every tab.

const PREFIX = 'nightyard-draft/';
const EDITED = 'nightyard-draft';

export interface Draft {
  key: string;
  text: string;
}

/** Holds what the storage refused, because it is off or full. */
const unstored = new Map<string, string>();

function readStored(): [string, string][] {
  try {
    return Object.entries<string>(localStorage).flatMap(([name, text]) =>
      name.startsWith(PREFIX) ? [[name.slice(PREFIX.length), text]] : [],
    );
  } catch {
    return [];
  }
}

const readDrafts = (prefix: string): Draft[] =>
  [...new Map([...readStored(), ...unstored])]
    .filter(([key, text]) => text && key.startsWith(prefix))
    .map(([key, text]) => ({ key, text }));

/** An empty text deletes the draft. */
export function writeDraft(key: string, text: string): void {
  try {
    if (text) localStorage.setItem(PREFIX + key, text);
    else localStorage.removeItem(PREFIX + key);
    unstored.delete(key);
  } catch {
    unstored.set(key, text);
  }
  dispatchEvent(new Event(EDITED));
}

/** Deletes drafts that have been sent, except any that was edited in the meantime. */
export function dropDrafts(sent: Draft[]): void {
  for (const { key, text } of sent)
    if (readDrafts(key).some((now) => now.key === key && now.text === text)) writeDraft(key, '');
}

/** The drafts whose keys start with `prefix`. It renders again when one of them changes. */
export function useDrafts(prefix: string): Draft[] {
  const [, setSeen] = useState('');
  useEffect(() => {
    const stop = new AbortController();
    const look = () => setSeen(JSON.stringify(readDrafts(prefix)));
    for (const event of [EDITED, 'storage']) addEventListener(event, look, stop);
    look();
    return () => stop.abort();
  }, [prefix]);
  return readDrafts(prefix);
}

export const useDraft = (key: string): Draft => useDrafts(key).find((draft) => draft.key === key) ?? { key, text: '' };

/** The props that tie an `input` or a `textarea` to a draft. Ctrl+Enter or ⌘+Enter submits the field's form. */
export const fieldOf = ({ key, text }: Draft) => ({
  value: text,
  onInput: ({ currentTarget }: { currentTarget: { value: string } }) => writeDraft(key, currentTarget.value),
  onKeyDown(event: KeyboardEvent & { currentTarget: { form: HTMLFormElement | null } }) {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  },
});

/** The keys of a build's drafts. */
export const keysOf = (build: string) => ({
  all: `builds/${build}/`,
  steer: `builds/${build}/steer`,
  allComments: `builds/${build}/comments/`,
  // Comments belong to one card, since the next one shows another diff and they may have been acted on.
  comments: (card: string) => `builds/${build}/comments/${card}/`,
  note: (card: string) => `builds/${build}/notes/${card}`,
  // A number is not worth showing once its card has closed, so it is not under `all`.
  cap: (card: string) => `caps/${build}/${card}`,
});
