import { type ComponentChildren, toChildArray } from 'preact';
import { useId, useRef } from 'preact/hooks';
import type { Status } from '../../../workflows/schemas/status.js';
import type { Action, Live } from './live.js';
import { linkTo } from './route.js';

export interface TabProps {
  status: Status;
  item: string;
}

const COLOURS: Record<string, string[]> = {
  green: ['done', 'landed', 'pass', 'passed', 'resolved'],
  blue: ['running'],
  amber: [
    'waiting',
    'stale',
    'paused',
    'pausing',
    'cancelling',
    'held',
    'held up',
    'with gaps',
    'skipped',
    'triggered',
  ],
  red: ['failed', 'fail', 'rejected'],
};

/** The class that gives a state its signal's colour. */
export const colourOf = (state: string): string =>
  Object.keys(COLOURS).find((colour) => COLOURS[colour]?.includes(state)) ?? 'unlit';

/** A state in words beside its lamp, so that colour never stands alone. */
export const Signal = ({ state, children }: { state: string; children?: ComponentChildren }) => (
  <span class={`signal ${colourOf(state)}`}>{children ?? state}</span>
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
      <WithCode text={text} />
    </p>
  ) : null;

/** How a change is going. `done` is shown when there is nothing else to say. */
export const Outcome = ({ action, done }: { action: Action; done?: string | false }) => (
  <>
    <small class="outcome" role="status">
      {action.busy ? 'Sending…' : action.wasInterrupted ? 'The connection is back. Please try that again.' : done}
    </small>
    <ErrorNotice text={action.refusal} />
  </>
);

export function Loaded<T>({ live, children }: { live: Live<T>; children(data: T): ComponentChildren }) {
  if (live.data !== undefined) return <>{children(live.data)}</>;
  return live.error ? <ErrorNotice text={live.error.message} /> : <Empty>Loading …</Empty>;
}

/** A box whose content may overflow. It takes the focus, so that the arrow keys can scroll it. */
export const Scroller = (props: { label: string; class?: string; children: ComponentChildren }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex lint/a11y/useSemanticElements: a keyboard must reach it, and it is no form.
  <div class={`scroller ${props.class ?? ''}`} role="group" aria-label={props.label} tabIndex={0}>
    {props.children}
  </div>
);

type PickerProps = { label: string; value: string; onPick(value: string): void; children: ComponentChildren };

export const Picker = ({ label, value, onPick, children }: PickerProps) => (
  <label class="picker">
    {label}
    <select value={value} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
      {children}
    </select>
  </label>
);

export const TaskPicker = ({ status, item, tab }: TabProps & { tab: string }) => (
  <Picker label="Task" value={item} onPick={(task) => location.replace(linkTo(status.id, tab, task))}>
    <option value="">All tasks</option>
    {status.tasks.map(({ id, title }) => (
      <option key={id} value={id}>{`${id}: ${title}`}</option>
    ))}
  </Picker>
);

/** A paragraph that starts with a coloured label, such as "Warning". */
export const Labelled = ({ colour, label, text }: { colour: string; label: string; text: ComponentChildren }) => (
  <p class="verbatim">
    <b class={colour}>{label}</b> {text}
  </p>
);

/** The headings in `numbers` come last, and are aligned to the right. */
export const TableHead = ({ labels, numbers = [] }: { labels: string[]; numbers?: string[] }) => (
  <thead>
    <tr>
      {[...labels, ...numbers].map((label) => (
        <th key={label} scope="col" class={numbers.includes(label) ? 'number' : undefined}>
          {label}
        </th>
      ))}
    </tr>
  </thead>
);

/** A list of records, or the text `none` if there are none. */
export const Entries = ({ none, children }: { none: string; children: ComponentChildren }) =>
  toChildArray(children).length > 0 ? <ul class="entries">{children}</ul> : <Empty>{none}</Empty>;

/** A message whose commands are in backticks. */
export const WithCode = ({ text }: { text: string }) => (
  <>{text.split('`').map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>
);

/** If `mayAsk` returns false, the click does nothing. */
type ButtonProps = { onConfirm(): void; mayAsk?(): boolean; children: ComponentChildren };

export const CancelButton = ({ build, ...props }: ButtonProps & { build: string }) => (
  <ConfirmButton
    question={`Cancel ${build}?`}
    effect="Work stops for good. What has landed stays on the branch."
    yes="Yes, cancel it"
    {...props}
  />
);

/** A button that asks before it does what cannot be undone. */
export function ConfirmButton(props: ButtonProps & { question: string; effect: string; yes: string; label?: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  const confirm = () => {
    dialog.current?.close();
    props.onConfirm();
  };
  return (
    <>
      <button
        type="button"
        aria-label={props.label}
        onClick={() => (props.mayAsk?.() ?? true) && dialog.current?.showModal()}
      >
        {props.children}
      </button>
      <dialog class="confirm" ref={dialog} aria-labelledby={title}>
        <h2 id={title}>{props.question}</h2>
        <p class="verbatim">{props.effect}</p>
        <div class="row">
          <button type="button" onClick={() => dialog.current?.close()}>
            Keep it
          </button>
          <button type="button" class="danger" onClick={confirm}>
            {props.yes}
          </button>
        </div>
      </dialog>
    </>
  );
}

/** A build's state and its gaps. A build with gaps never shows green. */
export const BuildSignal = ({ state, gaps }: { state: string; gaps: string }) => (
  <Signal state={gaps && state === 'done' ? 'with gaps' : state}>{gaps ? `${state}, with gaps` : state}</Signal>
);
