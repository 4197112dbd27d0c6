import { useMemo } from 'preact/hooks';
import { describeSearch } from '../../../../workflows/rules/proof.js';
import type { CardStatus } from '../../../../workflows/schemas/status.js';
import type { BuildDiff } from '../../reads.js';
import { findRevisable } from '../answer.js';
import { keysOf, useDrafts } from '../drafts.js';
import { count } from '../format.js';
import { useLive } from '../live.js';
import { Empty, Loaded, Panel, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';
import { SendComments } from './comment.js';
import { type FileChange, filesOf } from './diff.js';
import { File, hasUnguarded, Unexercised, Unguarded } from './file.js';

/** Files start folded once so many lines are open, since each line is an element. */
const OPEN_LINES = 1500;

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

/** With a `card` that can ask for a revision, the lines take comments. */
function Files({ build, change, card }: { build: string; change: BuildDiff; card: CardStatus | undefined }) {
  const prefix = keysOf(build).comments(card?.id ?? '');
  const keys = new Set(useDrafts(prefix).map(({ key }) => key));
  const { cut, landed } = change;
  const files = useMemo(() => filesOf(change.diff, change), [change]);
  if (files.length === 0)
    return <Empty>{landed ? 'Nothing has landed on the branch.' : 'This task has submitted nothing.'}</Empty>;
  let headroom = OPEN_LINES;
  return (
    <>
      <p class="quiet">
        {count(files.length, 'file')} changed. {!landed && 'This is the latest submission, and has not landed.'}
        {card && ' To comment on a line, press its number.'}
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
        return <File key={file.name} file={file} startsOpen={fits} commenting={card && { prefix, keys }} />;
      })}
      {card && <SendComments key={card.id} build={build} card={card} />}
    </>
  );
}

/** The whole change, inside the card that asks to approve it. The branch does not move while that card is open. */
export const BranchDiff = ({ build, card }: { build: string; card: CardStatus }) => (
  <div class="branch-diff">
    <Loaded live={useLive<BuildDiff>(pathOf(build, 'diff'), card.id)}>
      {(change) => <Files build={build} change={change} card={card} />}
    </Loaded>
  </div>
);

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
      <Loaded live={live}>
        {(change) => <Files build={status.id} change={change} card={findRevisable(status)} />}
      </Loaded>
    </Panel>
  );
}
