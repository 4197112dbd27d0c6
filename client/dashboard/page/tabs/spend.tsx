import type { Status } from '../../../../workflows/schemas/status.js';
import type { SpendPoint } from '../../reads.js';
import { dollars, moment, percent, span } from '../format.js';
import { useLive } from '../live.js';
import { Loaded, Panel, Scroller, TableHead } from '../parts.js';
import { pathOf } from '../route.js';

const THRESHOLDS = [50, 80, 100];

function Chart({ points, status: { budget } }: { points: SpendPoint[]; status: Status }) {
  const [start, end] = [Date.parse(points[0]?.at ?? ''), Date.parse(points.at(-1)?.at ?? '')];
  // Spend moves in steps, one for each reply.
  const steps = points.map(
    ({ at, usd }) => `H${(100 * (Date.parse(at) - start)) / (end - start || 1)}V${100 - (100 * usd) / budget.capUsd}`,
  );
  const line = `M0 100${steps.join('')}H100`;
  const words = `Spend over ${span(end - start)}, rising to ${dollars(budget.spentUsd)} of a cap of ${dollars(budget.capUsd)}`;
  return (
    <>
      <div class="chart" role="img" aria-label={words}>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path class="area" d={`${line}V100Z`} />
          <path class="line" d={line} />
        </svg>
        {THRESHOLDS.map((share) => (
          <span
            key={share}
            class={`threshold ${budget.alerts.includes(share) ? 'passed' : ''}`}
            style={{ bottom: `${share}%` }}
          >
            {share === 100 ? 'Cap' : `${share}%`} · {dollars((budget.capUsd * share) / 100)}
          </span>
        ))}
      </div>
      <p class="axis">
        <span>{moment(start)}</span>
        <span>{moment(end)}</span>
      </p>
      <details>
        <summary>As a table</summary>
        <Scroller label="Spend over time" class="short">
          <table>
            <TableHead labels={['Time']} numbers={['Spent', 'Of the cap']} />
            <tbody>
              {points.map(({ at, usd }) => (
                <tr key={`${at} ${usd}`}>
                  <td>{moment(at)}</td>
                  <td class="number">{dollars(usd)}</td>
                  <td class="number">{Number.parseFloat(percent(usd, budget.capUsd)).toFixed(1)}%</td>
                </tr>
              ))}
            </tbody>
          </table>
        </Scroller>
      </details>
    </>
  );
}

export function Spend({ status }: { status: Status }) {
  const { spentUsd, capUsd, burnUsdPerMinute: burn, tokens, unconfirmedUsd } = status.budget;
  const live = useLive<SpendPoint[]>(pathOf(status.id, 'spend'), `${spentUsd} ${tokens}`);
  const isSpending = status.state === 'running' && burn > 0;
  const lasts = isSpending && `At this rate the cap lasts ${span((60_000 * (capUsd - spentUsd)) / burn)}`;
  const figures = [
    [`Spent of ${dollars(capUsd)}`, dollars(spentUsd)],
    ['Burn rate', `${dollars(burn)}/min`],
    ['Tokens', tokens.toLocaleString()],
    ...(unconfirmedUsd > 0 ? [['Unconfirmed', dollars(unconfirmedUsd)]] : []),
  ];
  return (
    <Panel title="Spend" aside={lasts && <small>{lasts}</small>}>
      <dl class="figures">
        {figures.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Loaded live={live}>{(points) => <Chart points={points} status={status} />}</Loaded>
    </Panel>
  );
}
