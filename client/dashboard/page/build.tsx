import type { ComponentType } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Status } from '../../../workflows/schemas/status.js';
import { Cards } from './cards.js';
import { RunningCommands } from './commands.js';
import { Controls, Steer } from './controls.js';
import { firstLine, hasEnded, repoName } from './format.js';
import { Frame } from './frame.js';
import { useLive } from './live.js';
import { Signal, type TabProps } from './parts.js';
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
  const title = firstLine(goal, 120);
  return (
    <div class="heading">
      <div>
        <a class="back" href="#/">
          ← All builds
        </a>
        <h1>{title}</h1>
        {proof && <ProofSentence proof={proof} />}
        <p class="row">
          <span role="status">
            <Signal state={state} />
          </span>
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
        {waitingFor && <p class="verbatim notice">Held up by: {waitingFor}</p>}
        {title !== goal.trim() && (
          <details>
            <summary>The whole goal</summary>
            <p class="verbatim">{goal}</p>
          </details>
        )}
      </div>
      {!hasEnded(state) && <Controls status={status} />}
    </div>
  );
}

function Tabs({ id, current }: { id: string; current: string }) {
  const nav = useRef<HTMLElement>(null);
  // Below tall cards, a link to a tab would seem to do nothing.
  useEffect(() => {
    const top = nav.current?.getBoundingClientRect().top ?? 0;
    if (current !== 'overview' && top > 0.8 * innerHeight) nav.current?.scrollIntoView();
  }, [current]);
  return (
    <nav ref={nav} class="tabs" aria-label="This build">
      {TABS.map(([name, title]) => (
        <a key={name} href={linkTo(id, name)} aria-current={name === current && 'page'}>
          {title}
        </a>
      ))}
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
          {status.commands && <RunningCommands commands={status.commands} />}
          {!hasEnded(status.state) && <Steer build={id} />}
          <Tabs id={id} current={current} />
          <div class="view">
            <View status={status} item={item} />
          </div>
        </>
      )}
    </Frame>
  );
}
