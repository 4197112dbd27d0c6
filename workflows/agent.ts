import { catchBlocked, halted, hostActivities, localActivities, sharedActivities } from './effects.js';
import type { ToolsOutcome } from './ports.js';
import { detectLoop, LOOP_WINDOW, loopWarning, MAX_CORRECTIONS } from './rules/loops.js';
import { update } from './rules/update.js';
import type {
  Agent,
  AgentEnd,
  AgentRun,
  Assignments,
  Halted,
  RoleName,
  RoleRequest,
  RunCounts,
  Submitted,
} from './schemas/agent.js';
import { agentIds } from './schemas/ids.js';
import type { BuildRef } from './schemas/state.js';
import { firstLine, type Nanos } from './schemas/vocabulary.js';

const MAX_IDLE_COMPACTIONS = 3;

/** What the agent loop needs from the workflow that it runs in. */
export interface AgentRuntime {
  buildRef: BuildRef;
  /** Whether the agent must stop before its next turn, so that the workflow can start a fresh history. */
  mustYield(): boolean;
  onSpend(spentNanos: Nanos, capNanos: Nanos): Promise<void>;
}

export function newRun<R extends RoleName>(
  buildRef: BuildRef,
  agent: Agent<R>,
  assignment: Assignments[R],
): AgentRun<R> {
  const maxTurns = buildRef.policy.maxTurns[agent.role === 'implementer' ? 'implementer' : 'other'];
  const counts = { turn: 0, invalid: 0, cutOffs: 0, idleCompactions: 0, compactions: 0, halts: 0 };
  return { agent, assignment, maxTurns, inbox: [], recent: [], warned: false, ...counts };
}

/**
 * The agent loop, for every role: call the model, run the tools that it asks for, and repeat until it submits a result.
 * It updates `run` as it goes, so a run that halts can be resumed in another workflow.
 */
export async function runAgent<R extends RoleName>(
  { buildRef, mustYield, onSpend }: AgentRuntime,
  run: AgentRun<R>,
  label: string,
): Promise<AgentEnd<R>> {
  const { build } = buildRef;
  const { agent, assignment } = run;
  if (assignment) await hostActivities(buildRef, `${label} · brief`).brief({ build, agent, assignment });
  delete run.assignment;

  let end: AgentEnd<R> | null = null;
  while (!end && run.turn < run.maxTurns) {
    if (mustYield()) return halted({ why: 'history' });
    const { callModel, compact, startTools, runTools } = nextTurn(buildRef, run, label);
    const reply = await callModel();
    if (reply.kind === 'halted') {
      run.halts++;
      end = reply;
    } else if (reply.kind === 'full') {
      if (run.idleCompactions >= MAX_IDLE_COMPACTIONS) end = failed('it kept filling its context without progress');
      else end = finishCompaction(run, await compact());
    } else {
      await onSpend(reply.spentNanos, reply.capNanos);
      end = finishTurn(run, reply.cutOff, (await startTools()) ?? (await runTools()));
    }
  }
  end ??= failed(`it used all ${run.maxTurns} of its turns`);
  if (end.kind === 'failed' && run.background)
    await hostActivities(buildRef, `${label} · stop its commands`).stopBackground({ build, agent });
  return end;
}

/** The activities of the run's next turn, with their inputs filled in. */
function nextTurn(buildRef: BuildRef, run: AgentRun, label: string) {
  const { agent, inbox, cutOffs, halts, resumes, compactions } = run;
  const turn = { build: buildRef.build, agent, turn: run.turn + 1 };
  const toolsLabel = `${label} · tools ${turn.turn}`;
  const local = localActivities(buildRef, toolsLabel);
  const call = {
    ...turn,
    inbox,
    cutOffs,
    halts,
    resumes,
    withinShare: buildRef.withinShare,
    headStart: Boolean(local),
  };
  return {
    callModel: () => sharedActivities(buildRef, `${label} · turn ${turn.turn}`).callModel(call),
    compact: () => sharedActivities(buildRef, `${label} · summary`).compact({ ...turn, number: compactions + 1 }),
    startTools: () => local?.startTools(turn),
    runTools: () => hostActivities(buildRef, toolsLabel).runTools(turn),
  };
}

/** Counts a compaction of the transcript. Returns how the run ends, or null if it goes on. */
function finishCompaction(run: AgentRun, outcome: 'folded' | 'bare' | 'paused') {
  if (outcome === 'paused') return halted({ why: 'paused' });
  if (outcome === 'bare') return failed("its task alone fills the model's context window");
  update(run, { compactions: run.compactions + 1, idleCompactions: run.idleCompactions + 1 });
  return null;
}

/** Counts a completed turn. Returns how the run ends, or null if it goes on. */
function finishTurn<R extends RoleName>(
  run: AgentRun<R>,
  wasCutOff: boolean,
  { beat: fingerprint, changed, submission, background }: ToolsOutcome,
): AgentEnd<R> | null {
  update(run, { turn: run.turn + 1, inbox: [], recent: [...run.recent, fingerprint].slice(-LOOP_WINDOW) });
  if (background || run.background) run.background = background;
  if (wasCutOff) run.cutOffs++;
  if (changed) run.idleCompactions = 0;
  if (submission?.kind === 'submitted') {
    update(run, { invalid: 0, recent: [], warned: false, idleCompactions: 0 });
    return submission as Submitted<R>;
  }
  if (submission)
    return ++run.invalid > MAX_CORRECTIONS ? failed(`its result stayed invalid: ${submission.error}`) : null;

  const loop = detectLoop(run.recent);
  if (!loop) return null;
  if (run.warned) return failed(`it was going in circles: ${loop}`);
  run.warned = true;
  run.inbox.push({ text: loopWarning(loop) });
  return null;
}

const failed = (reason: string) => ({ kind: 'failed', reason }) as const;

export const roleRequest = <R extends RoleName>(
  agent: Agent<R>,
  label: string,
  assignment: Assignments[R],
): RoleRequest<R> => ({ agent, label, assignment, runs: 0 });

/** Has a request's first run go on with an earlier conversation. Should that give no result, the second run is fresh. */
export function continuing<R extends RoleName>(
  buildRef: BuildRef,
  request: RoleRequest<R>,
  earlier: RunCounts & { run: string },
  assignment: Assignments[R],
): RoleRequest<R> {
  const { run: id, turn, compactions } = earlier;
  const run = newRun(buildRef, { ...request.agent, id }, assignment);
  return { ...request, runs: 1, run: { ...run, turn, compactions, maxTurns: turn + run.maxTurns } };
}

/** Gets a role's result. A run that gives none is followed by one fresh run, and then by a `blocked` card. */
export async function runRole<R extends RoleName>(
  runtime: AgentRuntime,
  request: RoleRequest<R>,
): Promise<NonNullable<RoleRequest<R>['result']> | Halted> {
  while (!request.result) {
    const { agent, assignment } = request;
    request.run ??= newRun(runtime.buildRef, { ...agent, id: agentIds.run(agent.id, ++request.runs) }, assignment);
    const { run } = request;
    const end = await catchBlocked(() => runAgent(runtime, run, request.label));
    if (end.kind === 'halted') return end;
    delete request.run;
    const counts = { turn: run.turn, compactions: run.compactions };
    if (end.kind === 'submitted') request.result = { ...end, run: run.agent.id, counts };
    else if (request.runs % 2 === 0) {
      const problem = `The ${agent.role} (${request.label}) gave no valid result in two runs: ${end.reason}.`;
      return halted({ why: 'blocked', trouble: `${problem} Retry, perhaps with another --model.` });
    }
  }
  return request.result;
}

/** Gets the result of a role that the build can do without. It has one run, and no card is opened for it. */
export async function runOptionalRole<R extends RoleName>(
  runtime: AgentRuntime,
  request: RoleRequest<R>,
): Promise<AgentEnd<R>> {
  request.run ??= newRun(runtime.buildRef, { ...request.agent, advisory: true }, request.assignment);
  const { run } = request;
  const end = request.result ?? (await catchBlocked(() => runAgent(runtime, run, request.label)));
  if (end.kind === 'submitted') request.result = { ...end, run: run.agent.id };
  if (end.kind !== 'halted') return end;
  const { halt } = end;
  if (halt.why === 'blocked') return failed(firstLine(halt.trouble, 300));
  return halt.why === 'budget' ? failed('its call did not fit under the cap') : end;
}
