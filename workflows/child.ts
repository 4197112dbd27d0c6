import { getExternalWorkflowHandle, setHandler } from '@temporalio/workflow';
import { type AgentRuntime, runOptionalRole, runRole } from './agent.js';
import { historyIsLong } from './effects.js';
import { alertsAt } from './rules/thresholds.js';
import type { Halt, RoleName, RoleRequest } from './schemas/agent.js';
import { type Progress, progressSignal, recallSignal } from './schemas/messages.js';
import type { BuildRef } from './schemas/state.js';

export interface ChildRuntime extends AgentRuntime {
  report(progress: Progress): Promise<void>;
}

/** Connects a child workflow to `build`: the child reports its progress, and `build` can recall it. */
export function childRuntime(buildRef: BuildRef): ChildRuntime {
  let recalled = false;
  let reported = '';
  setHandler(recallSignal, () => {
    recalled = true;
  });
  const report = (progress: Progress) => getExternalWorkflowHandle(buildRef.build).signal(progressSignal, progress);
  return {
    buildRef,
    report,
    mustYield: () => recalled || historyIsLong(buildRef),
    // Only a crossed threshold is worth a signal: one for every call would fill the parent's history.
    async onSpend(spentNanos, capNanos) {
      const alerts = alertsAt(spentNanos, capNanos);
      const level = `${capNanos} ${alerts.length}`;
      if (alerts.length === 0 || level === reported) return;
      reported = level;
      await report({ spentNanos });
    },
  };
}

/** The child workflow of a role that works for the whole build, such as intake or the verifier. */
export async function agent<R extends RoleName>(
  buildRef: BuildRef,
  request: RoleRequest<R>,
): Promise<{ asked: RoleRequest<R>; halt?: Halt }> {
  const end = await runRole(childRuntime(buildRef), request);
  return end.kind === 'halted' ? { asked: request, halt: end.halt } : { asked: request };
}

/** The child workflow of a role that the build can do without. Returns why it gave no result, if it gave none. */
export async function adviser<R extends RoleName>(buildRef: BuildRef, request: RoleRequest<R>): Promise<string | null> {
  const end = await runOptionalRole({ ...childRuntime(buildRef), mustYield: () => false }, request);
  return end.kind === 'submitted' ? null : end.kind === 'failed' ? end.reason : `it was stopped (${end.halt.why})`;
}
