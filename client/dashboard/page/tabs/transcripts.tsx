import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AgentRef } from '../../../../workflows/schemas/agent.js';
import type { Excerpt } from '../../reads.js';
import { api } from '../api.js';
import { asApiError, poll, useLive } from '../live.js';
import { Empty, ErrorNotice, Loaded, Panel, Picker, Scroller, type TabProps } from '../parts.js';
import { linkTo, pathOf } from '../route.js';
import { Turn } from './turn.js';

const NEAR_END_PX = 40;

/** A run may have thousands of turns. So this holds its end, adds what is new, and fetches earlier turns on request. */
function useTranscript(build: string, run: string) {
  const [held, setHeld] = useState<Excerpt>();
  const [problem, setProblem] = useState('');
  async function read(range: string, signal?: AbortSignal): Promise<Excerpt | undefined> {
    try {
      const path = `${pathOf(build, 'transcript')}?run=${encodeURIComponent(run)}${range}`;
      const excerpt = await api<Excerpt>(path, undefined, { signal });
      setProblem('');
      return excerpt;
    } catch (error) {
      setProblem(asApiError(error).message);
    }
  }
  useEffect(() => {
    let last: number | undefined;
    return poll(async (signal) => {
      const next = await read(last === undefined ? '' : `&after=${last}`, signal);
      if (!next?.messages.length) return true;
      last = next.messages.at(-1)?.serial;
      setHeld((old) => (old ? { ...old, messages: [...old.messages, ...next.messages] } : next));
      return true;
    });
  }, [build, run]);
  async function readEarlier() {
    const first = held?.messages[0];
    const next = await read(`&before=${first?.serial}`);
    if (next)
      setHeld((old) =>
        old && old.messages[0] === first ? { ...next, messages: [...next.messages, ...old.messages] } : old,
      );
  }
  return { held, problem, readEarlier };
}

function Transcript({ build, run }: { build: string; run: string }) {
  const { held, problem, readEarlier } = useTranscript(build, run);
  const list = useRef<HTMLOListElement>(null);
  const box = list.current?.parentElement;
  // Measured before the new turns are drawn: the view follows the end only for a reader who is at it.
  const belowView = box ? box.scrollHeight - box.scrollTop - box.clientHeight : 0;
  const keepPlace = (below: number) => {
    const now = list.current?.parentElement;
    now?.scrollTo(0, now.scrollHeight - now.clientHeight - below);
  };
  useLayoutEffect(() => keepPlace(belowView), [held?.messages[0]]);
  useLayoutEffect(() => {
    if (belowView < NEAR_END_PX) keepPlace(0);
  }, [held?.messages.at(-1)]);
  return (
    <>
      <ErrorNotice text={problem} />
      <Scroller label={`Transcript of ${run}`} class="transcript">
        {!held && <Empty>Loading …</Empty>}
        {held?.more && (
          <button type="button" onClick={readEarlier}>
            Show earlier turns
          </button>
        )}
        <ol ref={list}>
          {held?.messages.map(({ serial, message }) => (
            <Turn key={serial} message={message} />
          ))}
        </ol>
      </Scroller>
    </>
  );
}

function Runs({ status, item, runs }: TabProps & { runs: AgentRef[] }) {
  // The choice is made once, so that a run that starts later does not take the place of the one being read.
  const [usual] = useState(
    () =>
      runs.findLast(({ task, role }) => task === item && role === 'implementer') ??
      runs.findLast(({ task }) => task === item) ??
      runs.at(-1),
  );
  const run = runs.find(({ id }) => id === item) ?? usual;
  if (!run) return null;
  const picker = (
    <Picker label="Run" value={run.id} onPick={(id) => location.replace(linkTo(status.id, 'transcripts', id))}>
      {[...new Set(runs.map(({ task }) => task))].map((task) => (
        <optgroup key={task ?? ''} label={task ?? 'The whole build'}>
          {runs
            .filter((each) => each.task === task)
            .map(({ id, role }) => (
              <option key={id} value={id}>
                {id.includes(role) ? id : `${id} (${role})`}
              </option>
            ))}
        </optgroup>
      ))}
    </Picker>
  );
  return (
    <Panel title={run.task ? `The ${run.role} of ${run.task}` : `The ${run.role}`} aside={picker}>
      <Transcript key={run.id} build={status.id} run={run.id} />
    </Panel>
  );
}

export function Transcripts({ status, item }: TabProps) {
  const task = status.tasks.find(({ id }) => id === item)?.id;
  return (
    <Loaded live={useLive<AgentRef[]>(pathOf(status.id, 'runs'))}>
      {(runs) =>
        runs.some((run) => !task || run.task === task) ? (
          <Runs key={task} status={status} item={item} runs={runs} />
        ) : (
          <Empty>No agent has begun{task && ` on ${task}`}. Its turns will appear here as they happen.</Empty>
        )
      }
    </Loaded>
  );
}
