import { useMemo, useState } from 'preact/hooks';
import { describeSearch } from '../../../../workflows/rules/proof.js';
import type { BuildDiff } from '../../reads.js';
import { count } from '../format.js';
import { useLive } from '../live.js';
import { Empty, Loaded, Panel, Scroller, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';
import { type Block, type FileChange, filesOf } from './diff.js';

/** Files start folded once so many lines are open, since each line is an element. */
const OPEN_LINES = 1500;

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };

const Unguarded = () => <b class="tag">! Unguarded</b>;
const Unexercised = () => <b class="tag">? Unexercised</b>;

const hasUnguarded = ({ blocks }: FileChange) => blocks.some(({ note }) => note);

/** Explains the marks that these files have. */
function Legend({ files }: { files: FileChange[] }) {
  const [unguarded, unexercised] = [files.some(hasUnguarded), files.some(({ isUnexercised }) => isUnexercised)];
  return unguarded || unexercised ? (
    <ul class="legend" aria-label="What the marks mean">
      {unguarded && (
        <li>
          <Unguarded /> Nightyard undid the lines marked “!” in a copy of the project, and no test noticed. Read them
          with care.
        </li>
      )}
      {unexercised && (
        <li>
          <Unexercised /> No check would notice if a file with this mark were broken, so no test covers its changes.
        </li>
      )}
    </ul>
  ) : null;
}

function Lines({ block: { lines, note } }: { block: Block }) {
  const shown = lines.map((line, index) => (
    <span key={index} class={KINDS[line.charAt(0)] ?? 'hunk'}>{`${line}\n`}</span>
  ));
  return note ? (
    <mark class="unguarded">
      <em>{`${note}\n`}</em>
      {shown}
    </mark>
  ) : (
    shown
  );
}

function File({ file, startsOpen }: { file: FileChange; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.name}</code> <small class="green">+{file.added}</small> <small class="red">−{file.removed}</small>{' '}
        {hasUnguarded(file) && <Unguarded />}
        {file.isUnexercised && <Unexercised />}
      </summary>
      {isOpen && (
        <Scroller label={`Changes to ${file.name}`}>
          <pre>
            {file.blocks.map((block, index) => (
              <Lines key={index} block={block} />
            ))}
          </pre>
        </Scroller>
      )}
    </details>
  );
}

function Files({ change }: { change: BuildDiff }) {
  const { cut, landed } = change;
  const files = useMemo(() => filesOf(change.diff, change), [change]);
  if (files.length === 0)
    return <Empty>{landed ? 'Nothing has landed on the branch.' : 'This task has submitted nothing.'}</Empty>;
  let headroom = OPEN_LINES;
  return (
    <>
      <p class="quiet">
        {count(files.length, 'file')} changed. {!landed && 'This is the latest submission, and has not landed.'}
      </p>
      {cut && (
        <p class="notice">
          Only the first 2 MiB are shown. <code>nightyard diff</code> prints the whole change.
        </p>
      )}
      <Legend files={files} />
      {files.map((file) => {
        const fits = file.length <= headroom;
        headroom -= fits ? file.length : 0;
        return <File key={file.name} file={file} startsOpen={fits} />;
      })}
    </>
  );
}

export function Changes({ status, item }: TabProps) {
  const { proof, tasks, tip } = status;
  const shown = item ? tasks.find(({ id }) => id === item) : tip;
  const version = JSON.stringify([shown, proof?.unexercised, proof?.unguarded]);
  const search = proof && describeSearch(proof, status);
  const hasGaps = proof !== null && proof.unexercised.length + proof.unguarded.length > 0;
  const live = useLive<BuildDiff>(`${pathOf(status.id, 'diff')}?task=${encodeURIComponent(item)}`, version);
  return (
    <Panel title="Changes" aside={<TaskPicker status={status} item={item} tab="changes" />}>
      {search && <p class="notice">{search} So lines without a mark may lack a test too.</p>}
      {item && hasGaps && (
        <p class="quiet">A file that changed again after this task has its marks under “All tasks”.</p>
      )}
      <Loaded live={live}>{(change) => <Files change={change} />}</Loaded>
    </Panel>
  );
}
