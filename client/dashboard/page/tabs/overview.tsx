import type { BudgetStatus } from '../../../../workflows/schemas/status.js';
import { dollars, percent } from '../format.js';
import { Empty, Panel, TableHead, type TabProps } from '../parts.js';
import { ProofPanel } from '../proof.js';
import { Graph } from './graph.js';
import { Spend } from './spend.js';

function Roles({ budget: { byRole, spentUsd } }: { budget: BudgetStatus }) {
  const { implementer = 0, ...others } = byRole;
  const overhead = Object.entries(others).sort(([, a], [, b]) => b - a);
  const overheadUsd = overhead.reduce((sum, [, usd]) => sum + usd, 0);
  const line = (name: string, usd: number, kind: string) => (
    <tr key={name} class={kind}>
      <th scope="row">{name}</th>
      <td class="share">
        <span class={`gauge ${name === 'Implementer' ? 'amber' : 'blue'}`} aria-hidden="true">
          <i style={{ width: percent(usd, spentUsd) }} />
        </span>
        <small>{Math.round(Number.parseFloat(percent(usd, spentUsd)))}%</small>
      </td>
      <td class="number">{dollars(usd)}</td>
    </tr>
  );
  return (
    <Panel title="Cost by role">
      {Object.keys(byRole).length === 0 ? (
        <Empty>No model call has been paid for.</Empty>
      ) : (
        <table class="roles">
          <TableHead labels={['Role', 'Share']} numbers={['Cost']} />
          <tbody>
            {line('Implementer', implementer, 'sum')}
            {line('Overhead', overheadUsd, 'sum')}
            {overhead.map(([role, usd]) => line(role, usd, 'part'))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

export const Overview = ({ status, item }: TabProps) => (
  <>
    {status.proof && <ProofPanel status={status} proof={status.proof} />}
    <Graph status={status} item={item} />
    <div class="money">
      <Spend status={status} />
      <Roles budget={status.budget} />
    </div>
  </>
);
