import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger, Worker } from '@temporalio/worker';
import { mapPayloads, startOf } from '../support/fixtures.js';

/** Replays the histories, and returns a line for each one that fails. */
export async function replay(options, histories) {
  // Workflow code runs tools as local activities only if its input names its own queue as the host's. The SDK always
  // replays on a queue of its own, which it names and numbers like this. So the inputs are made to name that queue.
  const queue = `replay-${Worker.replayWorkerCount}`;
  const moved = histories.map((history) => {
    const { workflowId, taskQueue } = startOf(history);
    return {
      workflowId,
      history: mapPayloads(history, (text) => text.replaceAll(`"${taskQueue.name}"`, `"${queue}"`)),
    };
  });
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories({ ...options, replayName: 'replay' }, moved))
    if (error) failures.push(`${workflowId}: ${error.message}`);
  return failures;
}

/** Replays the histories on the current workflow code. Returns, for each, what test/support/observer.js saw it do. */
export async function observe(histories) {
  const path = (name) => fileURLToPath(new URL(name, import.meta.url));
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: path('../../dist/workflows/index.js'),
    workflowInterceptorModules: [path('../support/observer.js')],
    // These hold no state, and loading them once for all histories makes the replay much faster.
    preloadModules: ['zod/mini', 'picomatch/posix.js'].map((name) => fileURLToPath(import.meta.resolve(name))),
    logger: new DefaultLogger('ERROR'),
  });
  const seen = new Map(
    histories.map((history) => [
      startOf(history).originalExecutionRunId,
      { activities: [], localActivities: [], children: [], signals: [], stages: [] },
    ]),
  );
  const saw = { callDuringReplay: true, fn: ({ runId }, kind, json) => seen.get(runId)[kind].push(JSON.parse(json)) };
  await replay({ workflowBundle, sinks: { observer: { saw } } }, histories);
  return new Map(histories.map((history) => [history, seen.get(startOf(history).originalExecutionRunId)]));
}
