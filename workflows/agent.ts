import { catchBlocked, halted, hostActivities, localActivities, sharedActivities } from './effects.js';
import type { ToolsOutcome } from './ports.js';
import { detectLoop, LOOP_WINDOW } from './rules/loops.js';
import { update } from './rules/update.js';
import type {
  Agent,
  AgentEnd,
  AgentRun,
  Assignments,
  Halted,
  RoleName,
  RoleRequest,
  Submitted,
} from './schemas/agent.js';
import { agentIds } from './schemas/ids.js';
import type { BuildRef } from './schemas/state.js';
import { firstLine, type Nanos } from './schemas/vocabulary.js';

const MAX_CORRECTIONS = 3;
const MAX_IDLE_COMPACTIONS = 3;

/** The workflow that an agent runs in. */
export interface AgentRuntime {
  buildRef: BuildRef;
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
  runtime: AgentRuntime,
  run: AgentRun<R>,
  label: string,
): Promise<AgentEnd<R>> {
  const { buildRef } = runtime;
  const { build, withinShare } = buildRef;
  const { agent, assignment } = run;
  if (assignment) await hostActivities(buildRef, `${label} · brief`).brief({ build, agent, assignment });
  delete run.assignment;

  while (run.turn < run.maxTurns) {
    if (runtime.mustYield()) return halted({ why: 'history' });
    const turn = { build, agent, turn: run.turn + 1 };
    const { inbox, cutOffs, halts, resumes } = run;
    const toolsLabel = `${label} · tools ${turn.turn}`;
    const local = localActivities(buildRef, toolsLabel);
    const call = { ...turn, inbox, cutOffs, halts, resumes, withinShare, headStart: Boolean(local) };
    const reply = await sharedActivities(buildRef, `${label} · turn ${turn.turn}`).callModel(call);
    if (reply.kind === 'halted') {
      run.halts++;
      return reply;
    }
    if (reply.kind === 'full') {
      if (run.idleCompactions >= MAX_IDLE_COMPACTIONS) return failed('it kept filling its context without progress');
      const number = run.compactions + 1;
      const compaction = await sharedActivities(buildRef, `${label} · summary`).compact({ ...turn, number });
      if (compaction === 'paused') return halted({ why: 'paused' });
      if (compaction === 'bare') return failed("its task alone fills the model's context window");
      update(run, { compactions: number, idleCompactions: run.idleCompactions + 1 });
      continue;
    }
    await runtime.onSpend(reply.spentNanos, reply.capNanos);

    const tools = (await local?.startTools(turn)) ?? (await hostActivities(buildRef, toolsLabel).runTools(turn));
    const end = finishTurn(run, reply.cutOff, tools);
    if (end) return end;
  }
  return failed(`it used all ${run.maxTurns} of its turns`);
}

/** Counts a completed turn. Returns how the run ends, or null if it goes on. */
function finishTurn<R extends RoleName>(
  run: AgentRun<R>,
  wasCutOff: boolean,
  { beat: fingerprint, changed, submission }: ToolsOutcome,
): AgentEnd<R> | null {
  update(run, { turn: run.turn + 1, inbox: [], recent: [...run.recent, fingerprint].slice(-LOOP_WINDOW) });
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
  run.inbox.push({ text: `You are going in circles: ${loop}. Try something else, or submit.` });
  return null;
}

const failed = (reason: string) => ({ kind: 'failed', reason }) as const;

export const roleRequest = <R extends RoleName>(
  agent: Agent<R>,
  label: string,
  assignment: Assignments[R],
): RoleRequest<R> => ({ agent, label, assignment, runs: 0 });

/** Gets a role's result. A run that gives none is followed by one fresh run, and then by a `blocked` card. */
export async function runRole<R extends RoleName>(
  runtime: AgentRuntime,
  request: RoleRequest<R>,
): Promise<NonNullable<RoleRequest<R>['result']> | Halted> {
  while (!request.result) {
    request.run ??= newRun(
      runtime.buildRef,
      { ...request.agent, id: agentIds.run(request.agent.id, ++request.runs) },
      request.assignment,
    );
    const { run } = request;
    const end = await catchBlocked(() => runAgent(runtime, run, request.label));
    if (end.kind === 'halted') return end;
    delete request.run;
    if (end.kind === 'submitted') request.result = { ...end, run: run.agent.id };
    else if (request.runs % 2 === 0) {
      const trouble = `The ${request.agent.role} (${request.label}) gave no valid result in two runs: ${end.reason}.`;
      return halted({ why: 'blocked', trouble: `${trouble} Retry, perhaps with another --model.` });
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
