import { roleRequest, runOptionalRole } from '../agent.js';
import type { Assignments, Halted, RoleName, RoleOutcomes, RoleRequest } from '../schemas/agent.js';
import type { LogEvent } from '../schemas/events.js';
import type { Tier } from '../schemas/vocabulary.js';
import { agentOf, labelOf, logEvent, type TaskContext } from './context.js';

interface OptionalRole {
  tier: Tier;
  /** Names the role's work on the timeline of Temporal's Web UI. */
  label: string;
  /** What to log if the role gives no result. */
  onFailure(reason: string, attempt: number): LogEvent;
}

const skipped = (what: string) => (reason: string) =>
  ({ kind: 'advisory-failed', text: `${what}: ${reason}` }) as const;

/** The roles that a task can do without. If one of them fails, the task logs that and goes on. */
const OPTIONAL_ROLES = {
  evaluator: { tier: 'standard', label: 'question', onFailure: skipped('No evaluator ruled on the question') },
  cleaner: { tier: 'economy', label: 'cleanup', onFailure: skipped('There was no cleanup') },
  critic: { tier: 'economy', label: 'critique', onFailure: skipped('No critic looked at the claims') },
  adversary: {
    tier: 'standard',
    label: 'adversary',
    onFailure: (reason) => ({ kind: 'adversary', text: `no verdict, because ${reason}` }),
  },
  auditor: {
    tier: 'standard',
    label: 'audit',
    onFailure: (reason, attempt) => ({ kind: 'audit', text: `Audit ${attempt}: no verdict, because ${reason}` }),
  },
} satisfies Partial<Record<RoleName, OptionalRole>>;

/**
 * Runs one of these roles for the latest attempt. The outcome is null if the role failed. The conversation is kept on
 * the stage, under the role's name, so that it goes on where it was after a halt.
 */
export async function askOptional<R extends keyof typeof OPTIONAL_ROLES>(
  context: TaskContext,
  stage: NoInfer<{ [Name in R]?: RoleRequest<R> }>,
  role: R,
  assignment: Assignments[R],
): Promise<{ outcome: RoleOutcomes[R] | null } | Halted> {
  const { attempts } = context.progress;
  const { tier, label, onFailure }: OptionalRole = OPTIONAL_ROLES[role];
  const request =
    stage[role] ??
    roleRequest(agentOf(context, role, attempts, tier), labelOf(context, `${label} ${attempts}`), assignment);
  stage[role] = request;
  const end = await runOptionalRole<R>(context.child, request);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') await logEvent(context, onFailure(end.reason, attempts));
  return { outcome: end.kind === 'submitted' ? end.digest : null };
}
