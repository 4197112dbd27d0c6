import { useEffect, useRef } from 'preact/hooks';
import type { RevisionView } from '../view.js';
import type { ProjectState } from './project.js';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export const namesIn = ({ documents }: RevisionView): string => documents.map(({ name }) => name).join(' and ');

function Diff({ document: { name, diff, reworded } }: { document: RevisionView['documents'][number] }) {
  const lines = diff
    .slice(diff.search(/^@@/m))
    .split('\n')
    .filter((line) => line && !line.startsWith('\\'));
  return (
    <div class="diff">
      <h3>{name}</h3>
      {reworded.length > 0 && (
        <div class="notice">
          Your own wording changes in these lines:
          <ul>
            {reworded.map((line, index) => (
              <li key={index}>{line}</li>
            ))}
          </ul>
        </div>
      )}
      <pre>
        {lines.map((line, index) => (
          <span key={index} class={KINDS[line.charAt(0)]}>
            {line.startsWith('@') ? `Line ${/\+(\d+)/.exec(line)?.[1]}` : `${line.charAt(0)} ${line.slice(1)}`}
          </span>
        ))}
      </pre>
    </div>
  );
}

/** The change that waits for the owner. It comes into view, since the buttons that decide on it are always there. */
export function Proposed({ revision, outcome }: { revision: RevisionView; outcome: string }) {
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.scrollIntoView({ block: 'start' }), [revision.batch]);
  return (
    <section class="sheet pending" ref={section}>
      <h2>Review the change</h2>
      <p>{outcome}</p>
      {revision.documents.map((document) => (
        <Diff key={document.name} document={document} />
      ))}
    </section>
  );
}

export function Written({ revision, project: { view, act } }: { revision: RevisionView; project: ProjectState }) {
  const changed = revision.changedSince.join(' and ');
  return (
    <details>
      <summary>The latest change to {namesIn(revision)}</summary>
      {revision.documents.map((document) => (
        <Diff key={document.name} document={document} />
      ))}
      {changed ? (
        <p class="hint">You have changed {changed} since, and undoing would lose that. Follow the diff by hand.</p>
      ) : (
        <button type="button" disabled={view.locked} onClick={() => act('undo', { batch: revision.batch })}>
          Undo this change
        </button>
      )}
    </details>
  );
}
