import { getExternalWorkflowHandle, setHandler } from '@temporalio/workflow';
import { advise, consult, type Host } from './agent.js';
import { historyIsLong } from './effects.js';
import { alertsAt } from './rules/thresholds.js';
import type { Consultation, Halt, RoleName } from './schemas/agent.js';
import { type Progress, progressSignal, recallSignal } from './schemas/messages.js';
import type { Site } from './schemas/state.js';

export interface Child extends Host {
  report(progress: Progress): Promise<void>;
}

/** A child workflow's line to `build`. */
export function asChild(site: Site): Child {
  let recalled = false;
  let reported = '';
  setHandler(recallSignal, () => {
    recalled = true;
  });
  const report = (progress: Progress) => getExternalWorkflowHandle(site.build).signal(progressSignal, progress);
  return {
    site,
    report,
    mustYield: () => recalled || historyIsLong(site),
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
  site: Site,
  asked: Consultation<R>,
): Promise<{ asked: Consultation<R>; halt?: Halt }> {
  const end = await consult(asChild(site), asked);
  return end.kind === 'halted' ? { asked, halt: end.halt } : { asked };
}

/** The same for a role that the build can do without. Returns why it gave no result, if it gave none. */
export async function adviser<R extends RoleName>(site: Site, asked: Consultation<R>): Promise<string | null> {
  const end = await advise({ ...asChild(site), mustYield: () => false }, asked);
  return end.kind === 'submitted' ? null : end.kind === 'failed' ? end.reason : `it was stopped (${end.halt.why})`;
}
