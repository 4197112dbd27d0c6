import { useState } from 'preact/hooks';
import { judgeSteering } from '../../../workflows/rules/steering.js';
import type { Status } from '../../../workflows/schemas/status.js';
import { dropDrafts, fieldOf, keysOf, useDraft } from './drafts.js';
import { capital } from './format.js';
import { useAction } from './live.js';
import { CancelButton, Outcome } from './parts.js';
import { pathOf } from './route.js';

export function Controls({ status: { id, state } }: { status: Status }) {
  const action = useAction();
  const { busy, send } = action;
  const toggle = state === 'paused' ? 'resume' : 'pause';
  return (
    <div>
      <div class="row">
        <button type="button" aria-disabled={busy} onClick={() => send(pathOf(id, toggle))}>
          {capital(toggle)}
        </button>
        <CancelButton build={id} onConfirm={() => send(pathOf(id, 'cancel'))}>
          Cancel build
        </CancelButton>
      </div>
      <Outcome action={action} />
    </div>
  );
}

export function Steer({ status }: { status: Status }) {
  const build = status.id;
  const action = useAction();
  const draft = useDraft(keysOf(build).steer);
  const { refusal, notice = 'Sent. Every agent reads it on its next turn.' } = judgeSteering(status);
  const [lastNotice, setLastNotice] = useState('');
  // What was said of sent guidance is shown only while it is still true.
  const receipt = !refusal && lastNotice === notice && notice;
  // Once the work is finished no agent may read guidance, so the field stays only for someone who was using it.
  const isLate = refusal !== undefined || status.phase === 'deliver';
  if (isLate && !draft.text && !receipt) return null;
  async function submit(event: Event) {
    event.preventDefault();
    const wasTaken = await action.send(pathOf(build, 'steer'), { text: draft.text });
    setLastNotice(wasTaken ? notice : '');
    if (wasTaken) dropDrafts([draft]);
  }
  return (
    <form class="steer" onSubmit={submit}>
      <textarea
        aria-label="Guidance for the agents"
        placeholder="Guidance for the agents"
        rows={1}
        {...fieldOf(draft)}
      />
      <button type="submit" aria-disabled={action.busy}>
        Steer
      </button>
      <Outcome
        action={action}
        done={!draft.text ? receipt : isLate && 'The work is finished, so no agent may be left to read this.'}
      />
    </form>
  );
}
