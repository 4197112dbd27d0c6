import { expect, test } from 'vitest';
import { describeDelay } from '../../client/workflow-delay.js';
import { workflowTaskTimeout } from '../../workflows/rules/timeouts.js';

const NOW = 1_000_000;
const ago = (seconds) => ({ seconds: NOW / 1000 - seconds });
const write = (attempt, name = 'record') => ({
  pendingActivities: [{ activityType: { name }, attempt, lastFailure: { message: 'It is full.\nFix it.' } }],
});

test.for([
  [{}, undefined],
  [{ pendingWorkflowTask: { attempt: 2, scheduledTime: ago(1) } }, undefined],
  [
    { pendingWorkflowTask: { attempt: 3, scheduledTime: ago(1) } },
    expect.stringContaining('"b · T1", which has failed or timed out 2 times'),
  ],
  [
    { pendingWorkflowTask: { attempt: 1, scheduledTime: ago(15), startedTime: ago(14) } },
    'a worker to replay the 900 events of its workflow "b · T1"',
  ],
  [{ pendingWorkflowTask: { attempt: 1, scheduledTime: ago(15) } }, 'a worker to take up its workflow "b · T1"'],
  [write(2), undefined],
  [write(9, 'callModel'), undefined],
  [write(3), expect.stringMatching(/^the ledger to store its status.*: It is full\.$/)],
])('a workflow that Temporal describes as %j waits for %s', ([raw, expected]) => {
  expect(describeDelay({ workflowId: 'b · T1', historyLength: 900, raw }, NOW)).toEqual(expected);
});

test.for([
  [10_000, 100, 10_000],
  [10_000, 1000, 20_000],
  [10_000, 4000, 80_000],
  [10_000, 8000, 120_000],
  [100, 100, 1000],
])(
  'with a heartbeat timeout of %i ms and %i events, a workflow task may take %i ms',
  ([heartbeat, events, expected]) => {
    expect(workflowTaskTimeout(heartbeat, events)).toBe(expected);
  },
);
