import { useState } from 'preact/hooks';
import type { Status } from '../../../workflows/schemas/status.js';
import { capital } from './format.js';
import { useAction } from './live.js';
import { CancelButton, ErrorNotice } from './parts.js';
import { pathOf } from './route.js';

export function Controls({ status: { id, state } }: { status: Status }) {
  const { busy, refusal, send } = useAction();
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
      <ErrorNotice text={refusal} />
    </div>
  );
}

export function Steer({ build }: { build: string }) {
  const { busy, refusal, send } = useAction();
  const [text, setText] = useState('');
  const [isSent, setSent] = useState(false);
  async function submit(event: Event) {
    event.preventDefault();
    const wasTaken = await send(pathOf(build, 'steer'), { text });
    setSent(wasTaken);
    if (wasTaken) setText((now) => (now === text ? '' : now));
  }
  return (
    <form class="steer" onSubmit={submit}>
      <textarea
        aria-label="Guidance for the agents"
        placeholder="Guidance for the agents"
        rows={1}
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          setSent(false);
        }}
      />
      <button type="submit" aria-disabled={busy}>
        Steer
      </button>
      <small role="status">{isSent && 'Sent. Every agent reads it on its next turn.'}</small>
      <ErrorNotice text={refusal} />
    </form>
  );
}
