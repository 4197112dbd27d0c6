import { useId, useState } from 'preact/hooks';
import type { QueueEntry, QueueSettings } from '../../../workflows/schemas/queue.js';
import type { BoardData } from '../board.js';
import type { AddingModel } from '../queue.js';
import { type Draft, dropDrafts, fieldOf, useDraft, writeDraft } from './drafts.js';
import { count, repoName } from './format.js';
import { useAction, useLive } from './live.js';
import { ConfirmButton, Loaded, Outcome, Panel, Signal, WithCode } from './parts.js';

const ADDING = 'queue/';

function describeSettings({ atOnce, between, paused }: QueueSettings): string {
  if (paused) return 'Paused';
  return `${count(atOnce, 'build')} at once${between ? `, from ${between.from} to ${between.to}` : ''}`;
}

/** `isRepeat` says that the item above waits for the same reason. */
function Item({
  entry,
  place,
  total,
  isRepeat,
}: {
  entry: QueueEntry;
  place: number;
  total: number;
  isRepeat: boolean;
}) {
  const { id, goal, repo, state, reason } = entry;
  const action = useAction();
  const { busy, send } = action;
  const path = `/queue/${encodeURIComponent(id)}`;
  const move = (label: string, to: number) => {
    const canMove = to !== place && to >= 1 && to <= total;
    return (
      <button
        type="button"
        aria-label={`${label}: ${id}`}
        aria-disabled={busy || !canMove}
        // The second half of a double click would land on the item that has taken this one's place.
        onClick={({ detail }) => canMove && detail < 2 && send(`${path}/move`, { place: to })}
      >
        {label}
      </button>
    );
  };
  return (
    <li>
      <span class="place">{place}</span>
      <div>
        <b>{goal}</b>
        <small>
          <code>{id}</code> in {repoName(repo)}
        </small>
        <small>
          {state === 'held' && <Signal state="held">held: </Signal>}
          {reason && (isRepeat ? state === 'held' && 'as above' : <WithCode text={reason} />)}
        </small>
        <Outcome action={action} />
      </div>
      <div class="moves">
        {move('Next', 1)}
        {move('Up', place - 1)}
        {move('Down', place + 1)}
        <ConfirmButton
          label={`Remove: ${id}`}
          question={`Remove ${id}?`}
          effect="It will not be built, and any item that begins after it is held."
          yes="Yes, remove it"
          onConfirm={() => send(`${path}/remove`)}
        >
          Remove
        </ConfirmButton>
      </div>
    </li>
  );
}

function AddForm({ repos }: { repos: string[] }) {
  const live = useLive<AddingModel>('/queue/model');
  const action = useAction();
  const { busy, send } = action;
  const [isAdded, setAdded] = useState(false);
  const known = useId();
  const [goal, repo, after] = [useDraft(`${ADDING}goal`), useDraft(`${ADDING}repo`), useDraft(`${ADDING}after`)];
  const [cap, unattended] = [useDraft(`${ADDING}cap`), useDraft(`${ADDING}unattended`)];
  async function submit(event: Event) {
    event.preventDefault();
    const given = ({ text }: Draft) => text.trim() || undefined;
    const budgetUsd = given(cap) && Number(cap.text);
    if (Number.isNaN(budgetUsd)) return action.refuse('Give the cap as a number of dollars, such as 12.50.');
    const options = { repo: given(repo), after: given(after), unattended: unattended.text ? true : undefined };
    setAdded(false);
    if (!(await send('/queue', { goal: given(goal), budgetUsd, ...options }))) return;
    setAdded(true);
    // The next item is likely to have the same repository and limits.
    dropDrafts([goal, after]);
  }
  return (
    <Loaded live={live}>
      {(found) =>
        'problem' in found ? (
          <p class="notice">
            <WithCode text={found.problem} />
          </p>
        ) : (
          <form class="adding" onSubmit={submit}>
            <label class="field whole">
              Goal
              <textarea rows={2} required {...fieldOf(goal)} />
            </label>
            <label class="field">
              Repository, as an absolute path or a URL
              <input list={known} {...fieldOf(repo)} />
            </label>
            <datalist id={known}>
              {repos.map((repo) => (
                <option key={repo} value={repo} />
              ))}
            </datalist>
            <label class="field">
              Begin after this item or build (optional)
              <input {...fieldOf(after)} />
            </label>
            <label class="field">
              Cap, in dollars (optional)
              <input inputMode="decimal" {...fieldOf(cap)} />
            </label>
            <div class="row whole">
              <button type="submit" class="primary" aria-disabled={busy}>
                Add to the queue
              </button>
              <label>
                <input
                  type="checkbox"
                  checked={!!unattended.text}
                  onChange={({ currentTarget }) => writeDraft(unattended.key, currentTarget.checked ? 'yes' : '')}
                />{' '}
                Unattended
              </label>
              <Outcome action={action} done={isAdded && !goal.text && 'Added.'} />
            </div>
            <small class="whole">
              It uses your saved settings, with {found.model} at {found.endpoint}, and nothing that is set only in your
              shell.
            </small>
          </form>
        )
      }
    </Loaded>
  );
}

/** The items that have not started, and the form that adds one. */
export function Queue({ queue: { first, total, settings }, repos }: Pick<BoardData, 'queue' | 'repos'>) {
  const [isAdding, setAdding] = useState(useDraft(`${ADDING}goal`).text !== '');
  const shown = first.length < total ? `${first.length} of ${count(total, 'item')}` : count(total, 'item');
  return (
    <Panel title="Queue" aside={<small>{`${shown} · ${describeSettings(settings)}`}</small>}>
      <details open={isAdding} onToggle={({ currentTarget }) => setAdding(currentTarget.open)}>
        <summary>Add a build</summary>
        {isAdding && <AddForm repos={repos} />}
      </details>
      {total > 0 && (
        <ol class="queue">
          {first.map((entry, index) => (
            <Item
              key={entry.id}
              entry={entry}
              place={index + 1}
              total={total}
              isRepeat={entry.reason === first[index - 1]?.reason}
            />
          ))}
        </ol>
      )}
    </Panel>
  );
}
