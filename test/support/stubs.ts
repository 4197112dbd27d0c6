import { randomUUID } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/common';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { Installation } from '../../dist/worker/installation.js';
import { ensureProgram } from '../../dist/worker/stack/install.js';
import { findProgram } from '../../dist/worker/stack/programs.js';
import { answerUpdate } from '../../dist/workflows/schemas/messages.js';

// Runs the real workflows on a real Temporal server, with every activity replaced by a stub. It shows what the
// workflows decide, in a fraction of the time of a whole build.

const POLICY = {
  supervised: false,
  unattended: false,
  parallel: 4,
  cardTimeoutMs: 3_600_000,
  deliver: 'branch',
  remote: false,
  newProject: false,
  maxTurns: { implementer: 10, other: 10 },
  heartbeatMs: 60_000,
  taskTimeoutMs: 60_000,
  historyEvents: 4000,
  searchAttributes: false,
  webhook: false,
  rulings: true,
  depth: 1,
};

export const summary = (id, more) => ({
  id,
  title: id,
  files: [`${id}.txt`],
  dependsOn: [],
  tier: 'standard',
  risk: [],
  spec: `spec/${id}`,
  ...more,
});

/** What the gates return for a change that is too large to pass without a reviewer. */
export const passed = (more) => ({
  kind: 'passed',
  candidate: {
    commit: 'candidate',
    ref: 'candidate',
    files: 1,
    lines: 200,
    codeLines: 200,
    markdownOnly: false,
    sensitive: false,
    oldFailures: false,
    risk: [],
    ...more,
  },
});
export const refused = { kind: 'refused', why: { text: 'A check fails.' } };
export const approves = { word: 'pass', critical: 0, major: 0, minor: 0, escalate: false };
export const objects = { ...approves, word: 'fail', major: 1 };
export const completes = { status: 'completed', summary: 'Done.', options: [] };

/** A stub that fails as an activity does when it needs a person. */
export const blocked = () => {
  throw ApplicationFailure.nonRetryable('The disk is full.', 'Trouble');
};

/** By the name of an activity or of a role. A role's stub gives the outcome that its agent submits. */
const DEFAULTS = {
  record: { spentUsd: 0, unconfirmedUsd: 0, tokens: 0, burnUsdPerMinute: 0, byRole: {} },
  checkBase: true,
  readPlan: [summary('A')],
  callModel: { kind: 'replied', cutOff: false, spentNanos: 0, capNanos: 1e9 },
  inspect: { kind: 'taken', tree: 'tree', outside: [] },
  runGates: passed(),
  checkClaims: { kind: 'passed' },
  spotCheck: { kind: 'seen' },
  recordReviews: 'feedback',
  recordDispute: 'They disagree.',
  land: ({ task }) => ({ kind: 'landed', commit: `commit-of-${task}`, hasChecks: true }),
  checkTip: { ref: 'checks', count: 1, oldFailures: [], findings: [] },
  searchProof: null,
  ...Object.fromEntries(
    ['openWorkspace', 'closeWorkspaces', 'brief', 'publish', 'rebase', 'takeCleanup', 'applyPrecedent'].map((name) => [
      name,
      null,
    ]),
  ),
  implementer: completes,
  reviewer: approves,
  panelist: approves,
  coordinator: { spec: 'rewritten', files: [] },
  cleaner: { summary: 'Tidied.' },
  critic: {},
  adversary: {},
  auditor: { verdict: 'approve', advice: '' },
  evaluator: { ruling: null },
  verifier: { met: true, findings: [] },
};

/** Calls of these say nothing about a task's stages. */
const UNTRACED = [
  'record',
  'checkBase',
  'readPlan',
  'callModel',
  'brief',
  'openWorkspace',
  'closeWorkspaces',
  'publish',
  'recordReviews',
  'checkTip',
  'verifier',
];

/** A stub that gives each of these in turn, and then keeps giving the last. */
export function oneByOne(...results) {
  let calls = 0;
  return (input) => resultOf(results[Math.min(calls++, results.length - 1)], input);
}

const resultOf = (stub, input) => (typeof stub === 'function' ? stub(input) : stub);

export async function startStubbedEngine() {
  const installation = new Installation(process.env);
  await ensureProgram(installation, 'temporal', console.error);
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const tuning = [
    'frontend.enableServerVersionCheck=false',
    'history.transferProcessorMaxPollRPS=1000',
    'system.enableActivityEagerExecution=true',
  ];
  const temporal = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: findProgram(installation, 'temporal') },
      ip: '127.0.0.1',
      extraArgs: tuning.flatMap((value) => ['--dynamic-config-value', value]),
    },
  });

  const builds = new Map();
  const call = async (name, input) => {
    const { stubs, trace, events } = builds.get(input.build);
    if (name === 'record') events.push(...input.events);
    if (!UNTRACED.includes(name)) trace.push(name);
    return resultOf(stubs[name], input);
  };
  const runTools = async (input) => ({
    beat: { hash: `${input.turn}`, kind: 'acted' },
    changed: true,
    submission: { kind: 'submitted', ref: 'result', digest: await call(input.agent.role, input) },
  });
  const activities = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, (input) => call(name, input)]));
  const worker = await Worker.create({
    connection: temporal.nativeConnection,
    taskQueue: 'stubs',
    // An activity hears of its cancellation only with a heartbeat.
    maxHeartbeatThrottleInterval: 100,
    workflowBundle: { codePath: 'dist/workflow-bundle.js' },
    activities: { ...activities, runTools, startTools: async () => null },
  });
  const running = worker.run();

  return {
    async stop() {
      worker.shutdown();
      await running;
      await temporal.teardown();
    },

    /** Runs a build to its end, and answers its cards with `answers` in turn. The trace has a line for each card too. */
    async run({ policy, answers = [], ...stubs }) {
      const id = randomUUID();
      const [trace, events, left] = [[], [], [...answers]];
      const handle = temporal.client.workflow.getHandle(id);
      const record = ({ cards }) => {
        for (const card of cards.filter(({ state }) => state === 'open')) {
          trace.push(`card:${card.kind}`);
          void handle
            .executeUpdate(answerUpdate, { args: [{ card: card.id, option: left.shift() ?? 'cancel' }] })
            .catch(() => handle.cancel());
        }
        return DEFAULTS.record;
      };
      builds.set(id, { stubs: { ...DEFAULTS, record, ...stubs }, trace, events });
      const input = {
        id,
        goal: 'Goal',
        repo: '/repo',
        base: 'base',
        branch: 'b',
        capNanos: 1e9,
        plan: 'plan',
        hostQueue: 'stubs',
        policy: { ...POLICY, ...policy },
      };
      const status = await temporal.client.workflow.execute('build', {
        workflowId: id,
        taskQueue: 'stubs',
        args: [input],
        workflowTaskTimeout: POLICY.taskTimeoutMs,
      });
      return { status, events, trace: trace.join(' ') };
    },
  };
}
