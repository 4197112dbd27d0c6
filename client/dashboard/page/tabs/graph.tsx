import { count } from '../format.js';
import { colourOf, Empty, Panel, Scroller, Signal, type TabProps } from '../parts.js';
import { linkTo } from '../route.js';
import { layOut, type Place } from './layout.js';

const [WIDTH, HEIGHT, GAP, ROW, EDGE] = [208, 76, 72, 92, 8];

const leftOf = ({ column }: Place) => EDGE + column * (WIDTH + GAP);
const middleOf = ({ row }: Place) => EDGE + row * ROW + HEIGHT / 2;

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
    count(task.attempts, 'attempt'),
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
        <Signal state={task.state} />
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
          <div style={{ width: `${width}px`, height: `${height}px` }}>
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
            {tasks.map(({ id, title, state, step, dependsOn }) => {
              const place = places.get(id) ?? { column: 0, row: 0 };
              const box = { left: leftOf(place), top: middleOf(place) - HEIGHT / 2, width: WIDTH, height: HEIGHT };
              return (
                <a
                  key={id}
                  class={`wagon ${colourOf(state)}`}
                  style={Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]))}
                  href={linkTo(status.id, 'overview', id === item ? '' : id)}
                  aria-current={id === item}
                >
                  <span>
                    <code>{id}</code> <Signal state={state}>{state === 'running' ? (step ?? state) : state}</Signal>
                  </span>
                  <b>{title}</b>
                  {!!dependsOn?.length && <span class="unseen">, after {dependsOn.join(', ')}</span>}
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
