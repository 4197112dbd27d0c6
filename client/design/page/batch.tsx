import { count, dollars } from '../../../workflows/schemas/vocabulary.js';
import type { View } from '../view.js';
import type { ProjectState } from './project.js';

function describeBatch({ batch, locked, owed, agentProblem }: View): string {
  const cost = batch ? `${dollars(batch.spentUsd)} of ${dollars(batch.capUsd)}` : '';
  if (locked) return `Reconciling the documents (${cost}). Editing is locked meanwhile.`;
  if (owed.length === 0) return batch?.state === 'done' ? `${batch.outcome} (${cost})` : '';
  const listed = owed.length > 4 ? count(owed.length, 'change') : owed.join(', ');
  const why = agentProblem ?? (batch?.state === 'done' ? '' : (batch?.outcome ?? ''));
  return `Saved in the store, but not yet in the documents: ${listed}. ${why}`;
}

/** The staged edits, and the batch that applies them. Keys keep a focused button from turning into its new neighbour. */
export function Batch({ project: { view, saving, act } }: { project: ProjectState }) {
  const staged = Object.keys(view.staged).length;
  const isOwing = !view.locked && view.owed.length > 0;
  const waiting = staged > 0 && !view.locked ? `${count(staged, 'edit')} staged.` : '';
  const news = waiting && !isOwing ? '' : describeBatch(view);
  const canRetry = isOwing && !view.agentProblem && staged === 0;
  const isIdle = view.locked || (staged === 0 && !saving && !canRetry);
  return (
    <div class={`actions dock${isOwing ? ' owing' : ''}`}>
      <p role="status">
        {waiting && <strong>{waiting} </strong>}
        {news || (waiting ? '' : 'Edit any field. Nothing changes until you apply.')}
      </p>
      {view.locked && (
        <button type="button" key="cancel" onClick={() => act('cancel')}>
          Cancel the batch
        </button>
      )}
      {isOwing && !waiting && (
        <button type="button" key="dismiss" onClick={() => act('dismiss')}>
          I did it by hand
        </button>
      )}
      {waiting && (
        <button
          type="button"
          key="discard"
          onClick={() => confirm(`Discard ${count(staged, 'edit')}?`) && act('discard')}
        >
          Discard
        </button>
      )}
      <button
        type="button"
        key="apply"
        class="primary"
        aria-disabled={isIdle}
        onClick={() => view.locked || act('apply')}
      >
        {canRetry ? 'Reconcile now' : 'Apply edits'}
      </button>
    </div>
  );
}
