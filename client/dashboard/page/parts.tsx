import type { ComponentChildren } from 'preact';
import { useId, useRef } from 'preact/hooks';
import type { Status } from '../../../workflows/schemas/status.js';
import type { Live } from './live.js';
import { linkTo } from './route.js';

export interface TabProps {
  status: Status;
  item: string;
}

const ASPECTS: Record<string, string[]> = {
  green: ['done', 'landed', 'pass', 'passed', 'resolved'],
  blue: ['running'],
  amber: ['waiting', 'stale', 'paused', 'skipped', 'triggered'],
  red: ['failed', 'fail', 'rejected'],
};

/** The class that gives a state its signal's colour. */
export const aspectOf = (state: string): string =>
  Object.keys(ASPECTS).find((aspect) => ASPECTS[aspect]?.includes(state)) ?? 'unlit';

/** A state in words beside its lamp, so that colour never stands alone. */
export const Signal = ({ state, children }: { state: string; children?: ComponentChildren }) => (
  <span class={`signal ${aspectOf(state)}`}>{children ?? state}</span>
);

export const Panel = (props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) => (
  <section class="panel">
    <header>
      <h2>{props.title}</h2>
      {props.aside}
    </header>
    {props.children}
  </section>
);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

export const ErrorNotice = ({ text }: { text: string }) =>
  text ? (
    <p class="refusal" role="alert">
      {text}
    </p>
  ) : null;

export function Loaded<T>({ live, children }: { live: Live<T>; children(data: T): ComponentChildren }) {
  if (live.data !== undefined) return <>{children(live.data)}</>;
  return live.error ? <ErrorNotice text={live.error.message} /> : <Empty>Loading …</Empty>;
}

/** What may overflow. It takes the focus, so that the arrow keys can scroll it. */
export const Scroller = (props: { label: string; class?: string; children: ComponentChildren }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex lint/a11y/useSemanticElements: a keyboard must reach it, and it is no form.
  <div class={`scroller ${props.class ?? ''}`} role="group" aria-label={props.label} tabIndex={0}>
    {props.children}
  </div>
);

export const TaskPicker = ({ status, item, tab }: TabProps & { tab: string }) => (
  <label class="picker">
    Task
    <select
      value={item}
      onChange={({ currentTarget }) => location.replace(linkTo(status.id, tab, currentTarget.value))}
    >
      <option value="">All tasks</option>
      {status.tasks.map(({ id, title }) => (
        <option key={id} value={id}>
          {id}: {title}
        </option>
      ))}
    </select>
  </label>
);

/** A button that asks before it cancels a build. */
export function CancelButton(props: { build: string; class?: string; onConfirm(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  const confirm = () => {
    dialog.current?.close();
    props.onConfirm();
  };
  return (
    <>
      <button type="button" class={props.class} onClick={() => dialog.current?.showModal()}>
        {props.children}
      </button>
      <dialog class="confirm" ref={dialog} aria-labelledby={title}>
        <h2 id={title}>Cancel {props.build}?</h2>
        <p>Work stops for good. What has landed stays on the branch.</p>
        <div class="row">
          <button type="button" onClick={() => dialog.current?.close()}>
            Keep it
          </button>
          <button type="button" class="danger" onClick={confirm}>
            Yes, cancel it
          </button>
        </div>
      </dialog>
    </>
  );
}
