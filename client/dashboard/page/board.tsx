import type { Status } from '../../../workflows/schemas/status.js';
import { Cards } from './cards.js';
import { count, dollars, firstLine, hasEnded, percent, repoName } from './format.js';
import { Frame } from './frame.js';
import { useLive } from './live.js';
import { colourOf, Signal } from './parts.js';
import { linkTo } from './route.js';
import { ReviewStats } from './stats.js';

const MAX_TASK_MARKS = 40;

function Row({ status: { id, goal, repo, state, phase, tasks, budget, verified } }: { status: Status }) {
  const work = tasks.filter((task) => task.state !== 'split');
  const landed = work.filter((task) => task.state === 'landed').length;
  return (
    <li>
      <div>
        <Signal state={state} />
        <small>{!hasEnded(state) ? phase : verified ? 'verified' : verified === false && 'not verified'}</small>
      </div>
      <div class="what">
        <a href={linkTo(id)}>{firstLine(goal, 120)}</a>
        <small>
          <code>{id}</code> in {repoName(repo)}
        </small>
      </div>
      <div>
        <span class="train" aria-hidden="true">
          {work.slice(-MAX_TASK_MARKS).map((task) => (
            <i key={task.id} class={colourOf(task.state)} />
          ))}
        </span>
        <small>{work.length > 0 ? `${landed} of ${count(work.length, 'task')} landed` : 'No tasks'}</small>
      </div>
      <div>
        <span class={`gauge ${budget.alerts.length > 1 ? 'amber' : 'blue'}`} aria-hidden="true">
          <i style={{ width: percent(budget.spentUsd, budget.capUsd) }} />
        </span>
        <small>
          {dollars(budget.spentUsd)} of {dollars(budget.capUsd)}
        </small>
      </div>
    </li>
  );
}

const Group = ({ title, builds }: { title: string; builds: Status[] }) =>
  builds.length === 0 ? null : (
    <section>
      <h2 class="label">{title}</h2>
      <ul class="departures">
        {builds.map((status) => (
          <Row key={status.id} status={status} />
        ))}
      </ul>
    </section>
  );

const Welcome = () => (
  <div class="welcome">
    <h1>The yard is empty</h1>
    <p>Start a build in a terminal, and it will show up here. The demo needs no key.</p>
    <pre>{'nightyard demo\nnightyard run "Add a --json flag" --repo ../my-app'}</pre>
  </div>
);

/** All builds, with the cards that need a person first. */
export function Board() {
  const live = useLive<Status[]>('/builds');
  const cards = live.data?.flatMap((status) => status.cards).length ?? 0;
  return (
    <Frame title={cards > 0 ? `(${cards}) Nightyard` : 'Nightyard'} live={live}>
      {(builds) => {
        if (builds.length === 0) return <Welcome />;
        const open = builds.filter(({ state }) => !hasEnded(state));
        const spent = builds.reduce((sum, { budget }) => sum + budget.spentUsd, 0);
        return (
          <>
            <div class="lead">
              <h1 aria-live="polite">
                {cards === 0 ? 'Nothing needs you' : `${count(cards, 'card')} ${cards === 1 ? 'needs' : 'need'} you`}
              </h1>
              <p>
                {count(builds.length, 'build')}, {builds.filter(({ state }) => state === 'running').length} running.{' '}
                {dollars(spent)} spent in all.
              </p>
            </div>
            <Cards builds={open} named />
            <Group title="In the yard" builds={open} />
            <ReviewStats builds={builds} />
            <Group title="Ended" builds={builds.filter(({ state }) => hasEnded(state))} />
          </>
        );
      }}
    </Frame>
  );
}
