import { labelOf } from '../../../workflows/schemas/design.js';
import type { ProjectState } from './project.js';
import { Value } from './value.js';

/** The values on which the documents and the store differ, and the ways to settle that. */
export function Disagreements({ project: { view, act } }: { project: ProjectState }) {
  const all = Object.entries(view.disagreements);
  if (all.length === 0 || view.locked || view.proposed) return null;
  return (
    <section class="sheet pending">
      <h2>The documents and the store disagree</h2>
      <p class="hint">Agents read both. Take the documents' value, or have the documents reconciled with the store.</p>
      {all.map(([field, { original, value }]) => (
        <div class="disagreement" key={field}>
          <strong>{labelOf(field)}</strong>
          <p>
            <span class="hint">Documents</span> <Value text={original || 'Not given'} />
          </p>
          <p>
            <span class="hint">Store</span> <Value text={value} />
          </p>
          {original && (
            <button
              type="button"
              aria-label={`Take the documents' value: ${labelOf(field)}`}
              onClick={() => act('adopt', { field })}
            >
              Take the documents' value
            </button>
          )}
        </div>
      ))}
      <div class="actions">
        <span class="hint">{view.agentProblem}</span>
        <button type="button" onClick={() => act('ignore')}>
          Leave as is
        </button>
        <button type="button" disabled={view.agentProblem !== null} onClick={() => act('reconcile')}>
          Reconcile the documents
        </button>
      </div>
    </section>
  );
}
