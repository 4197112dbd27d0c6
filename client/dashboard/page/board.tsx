import { useRef, useState } from 'preact/hooks';
import { describeNeeds, describeTotals } from '../../../workflows/rules/morning.js';
import type { BoardData, BoardRow, Part } from '../board.js';
import { count, describeSpend, describeWait, dollars, hasEnded, percent, repoName } from './format.js';
import { Frame } from './frame.js';
import { useLive } from './live.js';
import { MorningLead } from './morning.js';
import { BuildSignal, colourOf, Panel } from './parts.js';
import { Queue } from './queue.js';
import { linkTo } from './route.js';
import { ReviewStats } from './stats.js';

const MAX_TASK_MARKS = 40;
const FIRST_LIMIT = 20;

function Row({ build }: { build: BoardRow }) {
  const { id, goal, repo, state, shownState, gaps, phase, tasks, budget, verified } = build;
  const landed = tasks.filter((task) => task === 'landed').length;
  return (
    <li>
      <div>
        <BuildSignal state={shownState} gaps={gaps} />
        <small>{!hasEnded(state) ? phase : verified ? 'verified' : verified === false && 'not verified'}</small>
      </div>
      <div class="what">
        <a href={linkTo(id)}>{goal}</a>
        <small>
          <code>{id}</code> in {repoName(repo)}
        </small>
      </div>
      <div>
        <span class="train" aria-hidden="true">
          {tasks.slice(-MAX_TASK_MARKS).map((task, index) => (
            <i key={index} class={colourOf(task)} />
          ))}
        </span>
        <small>{tasks.length > 0 ? `${landed} of ${count(tasks.length, 'task')} landed` : 'No tasks'}</small>
        {gaps && <small class="notice">{gaps}</small>}
      </div>
      <div>
        <span class={`gauge ${budget.alerts.length > 1 ? 'amber' : 'blue'}`} aria-hidden="true">
          <i style={{ width: percent(budget.spentUsd, budget.capUsd) }} />
        </span>
        <small>{describeSpend(budget)} </small>
      </div>
    </li>
  );
}

const Group = ({ title, builds }: { title: string; builds: Part<BoardRow> }) =>
  builds.total === 0 ? null : (
    <section>
      <h2 class="label">
        {title}
        {builds.first.length < builds.total && `, ${builds.first.length} of ${builds.total}`}
      </h2>
      <ul class="departures">
        {builds.first.map((build) => (
          <Row key={build.id} build={build} />
        ))}
      </ul>
    </section>
  );

const HeldUp = ({ builds }: { builds: Part<BoardRow> }) => (
  <Panel title="Held up" aside={<small>Nightyard keeps trying</small>}>
    <ul>
      {builds.first.map((build) => (
        <li key={build.id}>
          <a href={linkTo(build.id)}>{build.goal}</a>
          <small class="notice">{describeWait(build)}</small>
        </li>
      ))}
    </ul>
  </Panel>
);

const Welcome = () => (
  <div class="welcome">
    <h1>The yard is empty</h1>
    <p>Start a build in a terminal, and it will show up here. The demo needs no key.</p>
    <pre>{'nightyard demo\nnightyard run "Add a --json flag" --repo ../my-app'}</pre>
  </div>
);

/** The morning, and under it the queue and all builds. */
export function Board() {
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const live = useLive<BoardData>(`/board?limit=${limit}`);
  // The page stays as it is while longer lists load.
  const latest = useRef(live.data);
  latest.current = live.data ?? latest.current;
  const needs = latest.current?.morning.totals.needsYou ?? 0;
  return (
    <Frame title={needs > 0 ? `(${needs}) Nightyard` : 'Nightyard'} live={{ ...live, data: latest.current }}>
      {({ morning, phases, heldUp, open, ended, queue, repos, spentUsd }) => {
        const builds = open.total + ended.total;
        // The morning's lists are shorter than the others, so that they fit the first screen.
        const most = limit / 4;
        const totals = { ...morning.totals, running: Math.max(0, morning.totals.running - heldUp.total) };
        const isCut =
          Math.max(needs, open.total, ended.total, queue.total) > limit ||
          Math.max(morning.ready.length, morning.failed.length, morning.held.length) > most;
        return (
          <>
            {builds + queue.total === 0 ? (
              <Welcome />
            ) : (
              <div class="lead">
                <h1 aria-live="polite">
                  {needs === 0 && heldUp.total > 0
                    ? `${count(heldUp.total, 'build')} ${heldUp.total === 1 ? 'is' : 'are'} held up`
                    : describeNeeds(morning)}
                </h1>
                <p>{describeTotals({ ...morning, totals })}</p>
              </div>
            )}
            <MorningLead morning={morning} phases={phases} most={most}>
              {heldUp.total > 0 && <HeldUp builds={heldUp} />}
            </MorningLead>
            <Group title="In the yard" builds={open} />
            <Queue queue={queue} repos={repos} />
            <Group title="Ended" builds={ended} />
            <p class="row">
              {isCut && (
                <button type="button" onClick={() => setLimit(limit * 5)}>
                  Show longer lists
                </button>
              )}
              {builds > 0 && <small>{`${count(builds, 'build')}, and ${dollars(spentUsd)} spent in all.`}</small>}
            </p>
            {builds > 0 && <ReviewStats builds={[...open.first, ...ended.first]} repos={repos} />}
          </>
        );
      }}
    </Frame>
  );
}
