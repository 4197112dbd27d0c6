import { catchBlocked, halted, hostActivities, localActivities, sharedActivities } from './effects.js';
import { detectLoop, LOOP_WINDOW } from './rules/loops.js';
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

/** The one agent loop. It updates `run` as it goes, so a halted run can be taken up again anywhere. */
export async function runAgent<R extends RoleName>(
  runtime: AgentRuntime,
  run: AgentRun<R>,
  label: string,
): Promise<AgentEnd<R>> {
  const { buildRef } = runtime;
  const { agent, assignment } = run;
  if (assignment)
    await hostActivities(buildRef, `${label} · brief`).brief({ build: buildRef.build, agent, assignment });
  delete run.assignment;

  while (run.turn < run.maxTurns) {
    if (runtime.mustYield()) return halted({ why: 'history' });
    const at = { build: buildRef.build, agent, turn: run.turn + 1 };
    const { inbox, cutOffs, halts, resumes } = run;
    const tools = `${label} · tools ${at.turn}`;
    const here = localActivities(buildRef, tools);
    const call = { ...at, inbox, cutOffs, halts, resumes, withinShare: buildRef.withinShare, headStart: Boolean(here) };
    const reply = await sharedActivities(buildRef, `${label} · turn ${at.turn}`).callModel(call);
    if (reply.kind === 'halted') {
      run.halts++;
      return reply;
    }
    if (reply.kind === 'full') {
      if (run.idleCompactions >= MAX_IDLE_COMPACTIONS) return failed('it kept filling its context without progress');
      const outcome = await sharedActivities(buildRef, `${label} · summary`).compact({
        ...at,
        number: run.compactions + 1,
      });
      if (outcome === 'paused') return halted({ why: 'paused' });
      if (outcome === 'bare') return failed("its task alone fills the model's context window");
      run.compactions++;
      run.idleCompactions++;
      continue;
    }
    await runtime.onSpend(reply.spentNanos, reply.capNanos);

    const { beat, changed, submission } =
      (await here?.startTools(at)) ?? (await hostActivities(buildRef, tools).runTools(at));
    Object.assign(run, { turn: at.turn, inbox: [], recent: [...run.recent, beat].slice(-LOOP_WINDOW) });
    if (reply.cutOff) run.cutOffs++;
    if (changed) run.idleCompactions = 0;
    if (submission?.kind === 'submitted') {
      Object.assign(run, { invalid: 0, recent: [], warned: false, idleCompactions: 0 });
      return submission as Submitted<R>;
    }
    if (submission && ++run.invalid > MAX_CORRECTIONS) return failed(`its result stayed invalid: ${submission.error}`);

    const loop = submission ? null : detectLoop(run.recent);
    if (loop && run.warned) return failed(`it was going in circles: ${loop}`);
    if (loop) run.inbox.push({ text: `You are going in circles: ${loop}. Try something else, or submit.` });
    run.warned ||= loop !== null;
  }
  return failed(`it used all ${run.maxTurns} of its turns`);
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
      { ...request.agent, id: `${request.agent.id}.${++request.runs}` },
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
