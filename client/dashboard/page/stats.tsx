import { useState } from 'preact/hooks';
import { type Figures, GOALS, isOff, showFigure, showGoal } from '../../../core/learning/metrics.js';
import type { Stats } from '../../../core/learning/stats.js';
import type { BoardRow } from '../board.js';
import { day, dollars, repoName } from './format.js';
import { useLive } from './live.js';
import { Empty, Loaded, Panel, Picker, Scroller, Signal, TableHead, WithCode } from './parts.js';
import { linkTo } from './route.js';

const NAMES = Object.keys(GOALS) as (keyof Figures)[];

/** One point for each build, against the target's line. The table below holds the same. */
function Trend({ name, trend }: { name: keyof Figures; trend: Stats['trend'] }) {
  const values = trend.flatMap((build) => build[name] ?? []);
  const target = GOALS[name].over ?? GOALS[name].under;
  const top = Math.max(name === 'reviewSeconds' ? (target ?? 0) : 1, ...values);
  const y = (value: number) => 36 - (32 * value) / top;
  const points = values.map(
    (value, index) => `${values.length > 1 ? 4 + (152 * index) / (values.length - 1) : 80} ${y(value)}`,
  );
  return (
    <svg viewBox="0 0 160 40" aria-hidden="true">
      {target !== undefined && <path class="target" d={`M0 ${y(target)}H160`} />}
      {points.length > 0 && <path class="line" d={`M${points.join('L')}`} />}
      <path class="dots" d={points.map((point) => `M${point}h0`).join('')} />
    </svg>
  );
}

const ByBuild = ({ trend }: Pick<Stats, 'trend'>) => (
  <details>
    <summary>By build</summary>
    <Scroller label="The figures of each build" class="short">
      <table>
        <TableHead labels={['Build', 'Day', ...NAMES.map((name) => GOALS[name].label), 'Cost']} />
        <tbody>
          {trend.toReversed().map((row) => (
            <tr key={row.build}>
              <th scope="row">
                <a href={linkTo(row.build)}>{row.build}</a>
              </th>
              <td>{day(row.at)}</td>
              {NAMES.map((name) => (
                <td key={name}>{row[name] === null ? '–' : showFigure(name, row[name])}</td>
              ))}
              <td>{dollars(row.spentUsd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  </details>
);

/** The review statistics, with a trend across builds. */
export function ReviewStats({ builds, repos }: { builds: BoardRow[]; repos: string[] }) {
  const [repo, setRepo] = useState('');
  const version = builds.map(({ state, reviews }) => state + reviews).join();
  const live = useLive<Stats>(`/stats?repo=${encodeURIComponent(repo)}`, version);
  const picker = (
    <Picker label="Repository" value={repo} onPick={setRepo}>
      <option value="">All</option>
      {repos.map((each) => (
        <option key={each} value={each}>
          {repoName(each)}
        </option>
      ))}
    </Picker>
  );
  return (
    <Panel title="Reviews" aside={picker}>
      <Loaded live={live}>
        {(stats) =>
          stats.reviewedTasks === 0 ? (
            <Empty>No task has been reviewed yet.</Empty>
          ) : (
            <>
              <ul class="trends">
                {NAMES.map((name) => (
                  <li key={name} class="figure">
                    <small>{GOALS[name].label}</small>
                    <b>{showFigure(name, stats[name])}</b>
                    <Trend name={name} trend={stats.trend} />
                    {showGoal(name) && stats[name] !== null && (
                      <Signal state={isOff(GOALS[name], stats[name]) ? 'waiting' : 'pass'}>
                        {isOff(GOALS[name], stats[name]) ? 'not ' : ''}
                        {showGoal(name)}
                      </Signal>
                    )}
                  </li>
                ))}
              </ul>
              {stats.suggestions.map(({ figure, text }) => (
                <p key={figure} class="quiet">
                  <WithCode text={text} />
                </p>
              ))}
              <ByBuild trend={stats.trend} />
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
