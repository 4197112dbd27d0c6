import { useState } from 'preact/hooks';
import { shownTaskState } from '../../../../workflows/rules/heading.js';
import type { Status } from '../../../../workflows/schemas/status.js';
import type { LogEntry } from '../../../records.js';
import { moment, percent, span } from '../format.js';
import { useLive } from '../live.js';
import { colourOf, Empty, Loaded, Panel, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';

type EventJson = Omit<LogEntry, 'at'> & { at: string };

const EVENTS_AT_ONCE = 200;

function colourOfEvent(kind: string): string {
  if (/landed|answered/.test(kind)) return 'green';
  if (/fail/.test(kind)) return 'red';
  return /card|alert|stale|warning|steer/.test(kind) ? 'amber' : 'unlit';
}

/** A bar for each task, from its start to its last event. */
function Lanes({ status, events }: { status: Status; events: EventJson[] }) {
  const start = Date.parse(events[0]?.at ?? '');
  const end = Math.max(Date.parse(events.at(-1)?.at ?? ''), status.state === 'running' ? Date.now() : 0);
  const lanes = status.tasks.flatMap((each) => {
    const { id, title } = each;
    const state = shownTaskState(status, each);
    const own = events.filter(({ task, kind }) => task === id && kind !== 'task-added');
    const [first, last] = [own[0], own.at(-1)];
    if (!first || !last) return [];
    return [{ id, title, state, from: Date.parse(first.at), to: each.state === 'running' ? end : Date.parse(last.at) }];
  });
  if (lanes.length === 0) return <Empty>No task has started.</Empty>;
  return (
    <>
      <ul class="lanes">
        {lanes.map(({ id, title, state, from, to }) => (
          <li key={id}>
            <span>
              <code>{id}</code> {title}
            </span>
            <span class={`lane ${colourOf(state)}`} aria-hidden="true">
              <i style={{ left: percent(from - start, end - start), width: percent(to - from, end - start) }} />
            </span>
            <small>
              {state}, {span(to - from)}
            </small>
          </li>
        ))}
      </ul>
      <p class="axis under-lanes">
        <span>{moment(start)}</span>
        <span>{moment(end)}</span>
      </p>
    </>
  );
}

function Log({ events }: { events: EventJson[] }) {
  const [shown, setShown] = useState(EVENTS_AT_ONCE);
  if (events.length === 0) return <Empty>Nothing has happened yet.</Empty>;
  return (
    <>
      <ol class="events">
        {events
          .slice(-shown)
          .reverse()
          .map(({ serial, at, kind, task, text }) => (
            <li key={serial} class={colourOfEvent(kind)}>
              <time dateTime={at}>{moment(at)}</time>
              <span class="verbatim">
                {task && <code>{task} </code>}
                {kind === 'steer' && 'Steered: '}
                {text}
              </span>
            </li>
          ))}
      </ol>
      {events.length > shown && (
        <button type="button" onClick={() => setShown(shown + EVENTS_AT_ONCE)}>
          Show earlier events
        </button>
      )}
    </>
  );
}

export function Timeline({ status, item }: TabProps) {
  return (
    <Loaded live={useLive<EventJson[]>(pathOf(status.id, 'events'))}>
      {(events) => (
        <>
          <Panel title="When each task ran">
            <Lanes status={status} events={events} />
          </Panel>
          <Panel title="Events, newest first" aside={<TaskPicker status={status} item={item} tab="timeline" />}>
            <Log events={events.filter(({ task }) => !item || task === item)} />
          </Panel>
        </>
      )}
    </Loaded>
  );
}
