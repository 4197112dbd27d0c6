import type { DisputeRecord, ReviewRecord } from '../../../../core/ledger/evidence.js';
import type { Reviews } from '../../reads.js';
import { useLive } from '../live.js';
import { Entries, Labelled, Loaded, Panel, Signal, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';

const KINDS = { auto: 'Accepted by rule', fast: 'Fast review', panel: 'Panel' };

const Dispute = ({ dispute }: { dispute: DisputeRecord }) => (
  <Panel title={`Dispute over ${dispute.task}`}>
    <div class="sides">
      <div class="blue">
        <h3>The implementer says</h3>
        <p class="verbatim">{dispute.implementer}</p>
      </div>
      <div class="red">
        <h3>The panel says</h3>
        <p class="verbatim">{dispute.panel}</p>
      </div>
    </div>
  </Panel>
);

function Review({ review }: { review: ReviewRecord }) {
  const { task, attempt, kind, verdict, model, confidence, escalated, feedback, issues } = review;
  const facts = [KINDS[kind], model, confidence && `${confidence} confidence`, escalated && 'escalated'];
  return (
    <li>
      <div class="row">
        <h3>{`${task}, attempt ${attempt}`}</h3>
        <Signal state={verdict} />
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </div>
      {feedback && <p class="verbatim">{feedback}</p>}
      {issues.map(({ severity, description }, index) => (
        <Labelled key={index} colour={severity === 'minor' ? 'amber' : 'red'} label={severity} text={description} />
      ))}
    </li>
  );
}

export function ReviewList({ status, item }: TabProps) {
  const isWanted = ({ task }: { task: string }) => !item || task === item;
  return (
    <Loaded live={useLive<Reviews>(pathOf(status.id, 'reviews'))}>
      {({ reviews, disputes }) => (
        <>
          {disputes.map((dispute, index) => isWanted(dispute) && <Dispute key={index} dispute={dispute} />)}
          <Panel key="reviews" title="Reviews" aside={<TaskPicker status={status} item={item} tab="reviews" />}>
            <Entries none="No reviews. A submission gets one once it has passed the checks.">
              {reviews.map((review, index) => isWanted(review) && <Review key={index} review={review} />)}
            </Entries>
          </Panel>
        </>
      )}
    </Loaded>
  );
}
