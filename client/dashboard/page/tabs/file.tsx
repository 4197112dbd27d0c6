import { useMemo, useState } from 'preact/hooks';
import { type Anchor, commentKey, nameLine } from '../comments.js';
import { Scroller } from '../parts.js';
import { LineComment } from './comment.js';
import type { Block, FileChange } from './diff.js';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export const Unguarded = () => <b class="tag">! Unguarded</b>;
export const Unexercised = () => <b class="tag">? Unexercised</b>;

export const hasUnguarded = ({ blocks }: FileChange) => blocks.some(({ note }) => note);

/** Where the drafts of comments are kept, and the keys of those that exist. */
export interface Commenting {
  prefix: string;
  keys: Set<string>;
}

/** Tab stops once in a file, and the arrow keys go from line to line. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLButtonElement }) {
  const step = STEPS[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget.closest('pre')?.querySelectorAll<HTMLElement>('button.gutter') ?? [])];
  buttons[buttons.indexOf(event.currentTarget) + step]?.focus();
}

function Lines({ file, commenting }: { file: FileChange; commenting: Commenting | undefined }) {
  const [editing, setEditing] = useState('');
  let stops = 0;
  function showLine(line: string, number: number | undefined, index: number) {
    const anchor: Anchor = [file.name, number ?? 0, line];
    const key = commenting && number !== undefined && commentKey(commenting.prefix, anchor);
    // The style sheet draws the number, so that it is not copied with the code.
    return (
      <span key={index} class={`line ${KINDS[line.charAt(0)] ?? 'hunk'}`}>
        {key ? (
          <button
            type="button"
            class="gutter"
            data-number={number}
            aria-label={`Comment on ${nameLine(anchor)}`}
            tabIndex={stops++ === 0 ? 0 : -1}
            onClick={() => setEditing(key)}
            onKeyDown={moveFocus}
          />
        ) : (
          <i class="gutter" data-number={number} />
        )}
        {`${line}\n`}
        {key && (key === editing || commenting.keys.has(key)) && (
          <LineComment
            draftKey={key}
            anchor={anchor}
            isEditing={key === editing}
            onEdit={() => setEditing(key)}
            onClose={() => setEditing('')}
          />
        )}
      </span>
    );
  }
  function showBlock({ lines, numbers, note }: Block, index: number) {
    const shown = lines.map((line, at) => showLine(line, numbers[at], at));
    return note ? (
      <mark key={index} class="unguarded">
        <em>{`${note}\n`}</em>
        {shown}
      </mark>
    ) : (
      shown
    );
  }
  // Typing in a comment must not draw thousands of lines again.
  const commented = commenting && [...commenting.keys].sort().join();
  return useMemo(() => <pre>{file.blocks.map(showBlock)}</pre>, [file, editing, commented, commenting?.prefix]);
}

export function File(props: { file: FileChange; startsOpen: boolean; commenting: Commenting | undefined }) {
  const { file, commenting } = props;
  const [isOpen, setOpen] = useState(props.startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.name}</code> <small class="green">+{file.added}</small> <small class="red">−{file.removed}</small>{' '}
        {hasUnguarded(file) && <Unguarded />}
        {file.isUnexercised && <Unexercised />}
      </summary>
      {isOpen && (
        <Scroller label={`Changes to ${file.name}`}>
          <Lines file={file} commenting={commenting} />
        </Scroller>
      )}
    </details>
  );
}
