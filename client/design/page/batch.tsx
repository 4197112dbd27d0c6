import { count, dollars } from '../../../workflows/schemas/vocabulary.js';
import type { View } from '../view.js';
import type { ProjectState } from './project.js';
import { namesIn } from './revision.js';

/** A button of the dock. The last one is the primary. */
type Choice = [label: string, run: (() => unknown) | null];

function describeOwed({ batch, owed, agentProblem }: View): string {
  const listed = owed.length > 4 ? count(owed.length, 'change') : owed.join(', ');
  const why = agentProblem ?? (batch?.state === 'done' && batch.hasChange ? '' : (batch?.outcome ?? ''));
  return `Saved in the store, but not yet in the documents: ${listed}. ${why}`;
}

/** What the dock says and offers: the first of these states that holds. */
function stateOf({ view, saving, act }: ProjectState): [text: string, ...Choice[]] {
  const { batch, proposed, written } = view;
  const staged = Object.keys(view.staged).length;
  const cost = batch ? `${dollars(batch.spentUsd)} of ${dollars(batch.capUsd)}` : '';
  const apply = () => act('apply');
  const idle: Choice = ['Apply edits', saving ? apply : null];
  if (view.locked)
    return [
      `Reconciling the documents (${cost}). Editing is locked meanwhile.`,
      ['Cancel the batch', () => act('cancel')],
      idle,
    ];
  if (staged > 0) {
    const discard = () => confirm(`Discard ${count(staged, 'edit')}?`) && act('discard');
    const also = proposed ? ' Applying replaces the proposed change with one that has them too.' : '';
    return [`${count(staged, 'edit')} staged.${also}`, ['Discard', discard], ['Apply edits', apply]];
  }
  if (proposed?.changedSince.length)
    return [
      `You have changed ${proposed.changedSince.join(' and ')} since this was proposed, so it cannot be written.`,
      ['Reject', () => act('reject')],
      ['Reconcile again', apply],
    ];
  if (proposed)
    return [
      `Nothing is written until you accept. (${cost})`,
      ['Reject', () => act('reject')],
      ['Accept and write', () => act('accept', { batch: proposed.batch })],
    ];
  if (view.owed.length > 0)
    return [
      describeOwed(view),
      ['I did it by hand', () => act('dismiss')],
      view.agentProblem ? idle : ['Reconcile now', apply],
    ];
  if (written && written.batch === batch?.id && written.changedSince.length === 0)
    return [
      `Updated ${namesIn(written)}. (${cost})`,
      ['Undo the change', () => act('undo', { batch: written.batch })],
      idle,
    ];
  if (Object.keys(view.disagreements).length > 0)
    return ['The documents and the store disagree. See the top of the page.', idle];
  if (batch?.state === 'done' && !batch.hasChange) return [`${batch.outcome} (${cost})`, idle];
  return ['Edit any field. Nothing changes until you apply.', idle];
}

/** The staged edits, and the batch that applies them. Keys keep a focused button from turning into its new neighbour. */
export function Batch({ project }: { project: ProjectState }) {
  const [text, ...choices] = stateOf(project);
  return (
    <div class={`actions dock${isPending(project.view) ? ' pending' : ''}`}>
      <p role="status">{text}</p>
      {choices.map(([label, run], index) => (
        <button
          type="button"
          key={label}
          class={index === choices.length - 1 ? 'primary' : ''}
          aria-disabled={!run}
          onClick={() => run?.()}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** Whether a change has yet to reach the documents. */
export const isPending = ({ staged, owed }: View): boolean => Object.keys(staged).length + owed.length > 0;
