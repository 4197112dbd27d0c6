import { useMemo, useState } from 'preact/hooks';
import type { BuildDiff } from '../../reads.js';
import { count } from '../format.js';
import { useLive } from '../live.js';
import { Empty, Loaded, Panel, Scroller, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';

/** Files start folded once so many lines are open, since each line is an element. */
const OPEN_LINES = 1500;

interface FileChange {
  name: string;
  lines: string[];
  added: number;
  removed: number;
}

function filesOf(diff: string): FileChange[] {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((part) => {
      const [title = '', ...rest] = part.replace(/\n$/, '').split('\n');
      const firstHunk = rest.findIndex((line) => line.startsWith('@@'));
      const [head, hunks] = firstHunk < 0 ? [rest, []] : [rest.slice(0, firstHunk), rest.slice(firstHunk)];
      const renamed = head.find((line) => line.startsWith('rename to '))?.slice('rename to '.length);
      const marked = (mark: string) => hunks.filter((line) => line.startsWith(mark)).length;
      return {
        // The title is "a/NAME b/NAME", and a name may hold spaces.
        name: renamed ?? title.slice((title.length + 1) / 2).replace('b/', ''),
        lines: [...head.filter((line) => !/^(index|---|\+\+\+) /.test(line)), ...hunks],
        added: marked('+'),
        removed: marked('-'),
      };
    });
}

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': '' };

function File({ file, startsOpen }: { file: FileChange; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.name}</code> <small class="green">+{file.added}</small> <small class="red">−{file.removed}</small>
      </summary>
      {isOpen && (
        <Scroller label={`Changes to ${file.name}`}>
          <pre>
            {file.lines.map((line, index) => (
              <span key={index} class={KINDS[line.charAt(0)] ?? 'hunk'}>{`${line}\n`}</span>
            ))}
          </pre>
        </Scroller>
      )}
    </details>
  );
}

function Files({ change: { diff, cut, landed } }: { change: BuildDiff }) {
  const files = useMemo(() => filesOf(diff), [diff]);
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
      {files.map((file) => {
        const fits = file.lines.length <= headroom;
        headroom -= fits ? file.lines.length : 0;
        return <File key={file.name} file={file} startsOpen={fits} />;
      })}
    </>
  );
}

export function Changes({ status, item }: TabProps) {
  const version = JSON.stringify(item ? (status.tasks.find(({ id }) => id === item) ?? '') : status.tip);
  const live = useLive<BuildDiff>(`${pathOf(status.id, 'diff')}?task=${encodeURIComponent(item)}`, version);
  return (
    <Panel title="Changes" aside={<TaskPicker status={status} item={item} tab="changes" />}>
      <Loaded live={live}>{(change) => <Files change={change} />}</Loaded>
    </Panel>
  );
}
