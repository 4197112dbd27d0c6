import { shownTaskState } from '../../../../workflows/rules/heading.js';
import { count } from '../format.js';
import { colourOf, Empty, Panel, Scroller, Signal, type TabProps } from '../parts.js';
import { linkTo } from '../route.js';
import { layOut, type Place } from './layout.js';

const [WIDTH, HEIGHT, GAP, ROW, EDGE] = [208, 76, 72, 92, 8];

const leftOf = ({ column }: Place) => EDGE + column * (WIDTH + GAP);
const middleOf = ({ row }: Place) => EDGE + row * ROW + HEIGHT / 2;

/** Sizes are given as custom properties, so that the style sheet can ignore them on a phone. */
const inPixels = (sizes: Record<string, number>) =>
  Object.fromEntries(Object.entries(sizes).map(([name, size]) => [`--${name}`, `${size}px`]));

function trackOf(through: Place[]): string {
  const parts = through.map((place, index) => {
    const [before, x, y] = [through[index - 1], leftOf(place), middleOf(place)];
    if (!before) return `M${x + WIDTH} ${y}`;
    return `H${x - GAP}C${x - GAP / 2} ${middleOf(before)} ${x - GAP / 2} ${y} ${x} ${y}`;
  });
  return parts.join('');
}

function Chosen({ status, item }: TabProps) {
  const task = status.tasks.find(({ id }) => id === item);
  if (!task) return null;
  const facts = [
    // The step of a task that is under way names its attempt already.
    !task.step && task.attempts > 0 && count(task.attempts, 'attempt'),
    task.dependsOn?.length && `after ${task.dependsOn.join(', ')}`,
    task.commit && `commit ${task.commit.slice(0, 7)}`,
    task.step,
  ];
  return (
    <div class="chosen">
      <h3>
        {task.id}: {task.title}
      </h3>
      <p class="row">
        <Signal state={shownTaskState(status, task)} />
        <span>{facts.filter(Boolean).join(' · ')}</span>
        <a href={linkTo(status.id, 'transcripts', task.id)}>Its transcript</a>
        <a href={linkTo(status.id, 'changes', task.id)}>Its change</a>
        <a href={linkTo(status.id, 'reviews', task.id)}>Its reviews</a>
      </p>
    </div>
  );
}

/** The tasks as a track diagram. A track is lit once the task that it leaves has landed. */
export function Graph({ status, item }: TabProps) {
  const { tasks } = status;
  const { places, edges, columns, rows } = layOut(tasks);
  const landed = new Set(tasks.filter(({ state }) => state === 'landed').map(({ id }) => id));
  const [width, height] = [2 * EDGE + columns * (WIDTH + GAP) - GAP, 2 * EDGE + (rows - 1) * ROW + HEIGHT];
  const total = tasks.filter(({ state }) => state !== 'split').length;
  return (
    <Panel title="Tasks" aside={total > 0 && <small>{`${landed.size} of ${total} landed`}</small>}>
      {tasks.length === 0 ? (
        <Empty>No tasks. They appear once the goal has been sized and planned.</Empty>
      ) : (
        <Scroller label="Task graph" class="graph">
          <div style={inPixels({ width, height })}>
            <svg width={width} height={height} aria-hidden="true">
              {['sleepers', 'rails', 'between'].map((layer) =>
                edges.map(({ from, to, through }) => (
                  <path
                    key={`${layer} ${from} ${to}`}
                    class={`${layer} ${landed.has(from) ? 'green' : 'unlit'}`}
                    d={trackOf(through)}
                  />
                )),
              )}
            </svg>
            {tasks.map((task) => {
              const { id, title, step, dependsOn } = task;
              const state = shownTaskState(status, task);
              const place = places.get(id) ?? { column: 0, row: 0 };
              const box = { left: leftOf(place), top: middleOf(place) - HEIGHT / 2, width: WIDTH, height: HEIGHT };
              return (
                <a
                  key={id}
                  class={`wagon ${colourOf(state)}`}
                  style={inPixels(box)}
                  href={linkTo(status.id, 'overview', id === item ? '' : id)}
                  aria-current={id === item}
                >
                  <span>
                    <code>{id}</code> <Signal state={state}>{state === 'running' ? (step ?? state) : state}</Signal>
                  </span>
                  <b>{title}</b>
                  {!!dependsOn?.length && <span class="unseen"> after {dependsOn.join(', ')}</span>}
                </a>
              );
            })}
          </div>
        </Scroller>
      )}
      <Chosen status={status} item={item} />
    </Panel>
  );
}
