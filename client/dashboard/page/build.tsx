import type { ComponentType } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { shownState, summarizeGaps } from '../../../workflows/rules/heading.js';
import type { Status } from '../../../workflows/schemas/status.js';
import { Cards } from './cards.js';
import { RunningCommands } from './commands.js';
import { Controls, Steer } from './controls.js';
import { count, describeWait, firstLine, hasEnded, repoName } from './format.js';
import { Frame } from './frame.js';
import { useLive } from './live.js';
import { BuildSignal, type TabProps, WithCode } from './parts.js';
import { ProofSentence } from './proof.js';
import { linkTo, pathOf } from './route.js';
import { BrowserChecks } from './tabs/browser-checks.js';
import { Changes } from './tabs/changes.js';
import { Decisions } from './tabs/decisions.js';
import { Overview } from './tabs/overview.js';
import { Report } from './tabs/report.js';
import { ReviewList } from './tabs/reviews.js';
import { Timeline } from './tabs/timeline.js';
import { Transcripts } from './tabs/transcripts.js';
import { Unsent } from './unsent.js';

const MOST_OPEN_GAPS = 4;

const TABS: [name: string, title: string, View: ComponentType<TabProps>][] = [
  ['overview', 'Overview', Overview],
  ['timeline', 'Timeline', Timeline],
  ['transcripts', 'Transcripts', Transcripts],
  ['changes', 'Changes', Changes],
  ['reviews', 'Reviews', ReviewList],
  ['spot-checks', 'Browser checks', BrowserChecks],
  ['decisions', 'Decisions', Decisions],
  ['report', 'Report', Report],
];

function Heading({ status }: { status: Status }) {
  const { goal, state, phase, proof, verified, branch, repo, outcome, waitingFor, ui } = status;
  const [title, gaps] = [firstLine(goal, 120), summarizeGaps(status.tasks)];
  return (
    <div class="heading">
      <div>
        <a class="back" href="#/">
          ← All builds
        </a>
        <h1>
          <WithCode text={title} />
        </h1>
        {proof && <ProofSentence proof={proof} />}
        <p class="row">
          <span role="status">
            <BuildSignal state={shownState(status)} gaps={gaps} />
          </span>
          {gaps && <b class="amber">{gaps}</b>}
          {!hasEnded(state) && <span>Phase: {phase}</span>}
          {verified !== null && <span>{verified ? 'Verified' : 'Not verified'}</span>}
          <span title={repo}>
            {!status.kind && <code>{branch}</code>} in {repoName(repo)}
          </span>
          {ui && /^https?:\/\//.test(ui) && (
            <a href={ui} target="_blank" rel="noreferrer">
              Temporal’s Web UI
            </a>
          )}
        </p>
        {outcome && <p class="verbatim">{outcome}</p>}
        {state === 'done' && status.gaps && (
          <details open={status.gaps.length <= MOST_OPEN_GAPS}>
            <summary>{count(status.gaps.length, 'gap')}</summary>
            <p class="verbatim notice">{status.gaps.join('\n')}</p>
          </details>
        )}
        {waitingFor && <p class="verbatim notice">{describeWait(status)}</p>}
        {title !== goal.trim() && (
          <details>
            <summary>The whole goal</summary>
            <p class="verbatim">{goal}</p>
          </details>
        )}
      </div>
      {!hasEnded(state) && !status.cancelling && <Controls status={status} />}
    </div>
  );
}

function Tabs({ id, current, item, cards }: { id: string; current: string; item: string; cards: number }) {
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    // Below tall cards, a link to a tab would seem to do nothing. A transcript grows at its end, so it gets the window.
    function reveal() {
      const isLow = (nav.current?.getBoundingClientRect().top ?? 0) > 0.6 * innerHeight;
      if (current === 'transcripts' || (current !== 'overview' && isLow)) nav.current?.scrollIntoView();
    }
    const revealAgain = ({ target }: Event) =>
      target instanceof HTMLAnchorElement && target.href === location.href && reveal();
    reveal();
    addEventListener('click', revealAgain);
    return () => removeEventListener('click', revealAgain);
  }, [current, item]);
  return (
    <nav ref={nav} class="tabs" aria-label="This build">
      {TABS.map(([name, title]) => (
        <a key={name} href={linkTo(id, name)} aria-current={name === current && 'page'}>
          {title}
        </a>
      ))}
      {cards > 0 && current === 'transcripts' && (
        <button type="button" onClick={() => scrollTo(0, 0)}>
          ↑ {count(cards, 'open card')}
        </button>
      )}
    </nav>
  );
}

export function Build({ id, tab, item }: { id: string; tab: string; item: string }) {
  const live = useLive<Status>(pathOf(id));
  const [current = 'overview', , View = Overview] = TABS.find(([name]) => name === tab) ?? [];
  const cards = live.data?.cards.length;
  return (
    <Frame title={`${cards ? `(${cards}) ` : ''}${id} · Nightyard`} live={live}>
      {(status) => (
        <>
          <Heading status={status} />
          <Cards builds={[status]} />
          <Unsent status={status} />
          {status.commands && <RunningCommands commands={status.commands} />}
          {!hasEnded(status.state) && <Steer status={status} />}
          <div class={`tabbed ${current === 'transcripts' ? 'fills' : ''}`}>
            <Tabs id={id} current={current} item={item} cards={status.cards.length} />
            <div class="view">
              <View status={status} item={item} />
            </div>
          </div>
        </>
      )}
    </Frame>
  );
}
