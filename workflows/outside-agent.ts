import { condition } from '@temporalio/workflow';
import type { AgentRuntime } from './agent.js';
import { allFinished, halted, hostActivities, sharedActivities } from './effects.js';
import { update } from './rules/update.js';
import type { AgentEnd, AgentRun } from './schemas/agent.js';

/**
 * What `runAgent` is for our own implementer. An outside agent has its own loop, so one long activity stands for all the
 * turns up to its next submission. The run's inbox is its prompt.
 */
export async function runOutsideAgent(
  { buildRef, mustYield }: AgentRuntime,
  run: AgentRun<'implementer'>,
  label: string,
  start: string,
): Promise<AgentEnd<'implementer'>> {
  const { build, withinShare } = buildRef;
  const { agent, assignment, inbox, maxTurns, halts, resumes } = run;
  if (assignment) await hostActivities(buildRef, `${label} · brief`).brief({ build, agent, assignment });
  delete run.assignment;
  if (mustYield()) return halted({ why: 'history' });

  const input = { build, agent, turn: run.turn + 1, inbox, start, maxTurns, halts, resumes, withinShare };
  let hasEnded = false;
  const working = hostActivities(buildRef, `${label} · prompt ${input.turn}`)
    .promptAgent(input)
    .finally(() => {
      hasEnded = true;
    });
  // Cancelling the activity would cut off a model call that has been paid for.
  const recalling = condition(() => hasEnded || mustYield()).then(async () => {
    if (!hasEnded) await sharedActivities(buildRef, `${label} · recall`).recallAgent(input);
  });
  await allFinished<unknown>([working, recalling]);

  const end = await working;
  if (end.kind === 'halted') run.halts++;
  else update(run, { turn: input.turn, inbox: [] });
  return end;
}
