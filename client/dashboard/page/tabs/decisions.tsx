import type { DecisionRecord } from '../../../../core/ledger/decisions.js';
import { moment } from '../format.js';
import { useLive } from '../live.js';
import { Entries, Labelled, Loaded, Panel, Signal, type TabProps } from '../parts.js';
import { pathOf } from '../route.js';

const Decision = ({ record }: { record: DecisionRecord }) => (
  <li>
    <h3>{record.decision}</h3>
    <div class="row">
      <Signal state={record.status} />
      <small>
        {[record.decision_id, `by ${record.decided_by}`, moment(record.timestamp), record.ref]
          .filter(Boolean)
          .join(' · ')}
      </small>
    </div>
    <Labelled colour="green" label="Chosen" text={record.chosen_approach} />
    {record.rejected_alternatives.map(({ approach, reason, revisit_criterion }, index) => (
      <p key={index} class="verbatim">
        <b class="red">Rejected</b> {approach}
        <small>{`\n${reason}${revisit_criterion && `\nRevisit: ${revisit_criterion}`}`}</small>
      </p>
    ))}
  </li>
);

export const Decisions = ({ status }: TabProps) => (
  <Panel title="Decisions">
    <Loaded live={useLive<DecisionRecord[]>(pathOf(status.id, 'decisions'))}>
      {(records) => (
        <Entries none="No decisions are logged. A choice between approaches appears here, with what was turned down.">
          {records.map((record) => (
            <Decision key={record.decision_id} record={record} />
          ))}
        </Entries>
      )}
    </Loaded>
  </Panel>
);
