import { executeChild } from '@temporalio/workflow';
import { roleRequest } from '../agent.js';
import type { adviser, agent } from '../child.js';
import { hostActivities } from '../effects.js';
import { escapeMarkdown } from '../rules/markdown.js';
import type { Agent, Assignments, RoleName, RoleOutcomes, Trait } from '../schemas/agent.js';
import { agentIds, stepIds } from '../schemas/ids.js';
import { type Ref, type Tier, truncate } from '../schemas/vocabulary.js';
import type { BuildRun } from './build-run.js';
import { resolveHalt, withRetryCard } from './halts.js';

/** Makes a fresh workspace for a role that works for the whole build. With `setup` it can run the product. */
export async function openWorkspaceAt(run: BuildRun, workspace: string, commit: string, { setup }: { setup: boolean }) {
  const { id: build, checksFrom } = run.state;
  const opening = { build, step: stepIds.openWorkspace(workspace), workspace, commit, checksFrom, setup };
  await withRetryCard(run, hostActivities, `${workspace} · workspace`).openWorkspace(opening);
  return workspace;
}

/** Child ids come from the build and a label, so they are the same on a replay and easy to read in the Web UI. */
export const childOptions = (run: BuildRun, label: string, part: number, about = '') => ({
  workflowId: [run.state.id, label, ...(part > 1 ? [`part ${part}`] : [])].join(' · '),
  staticSummary: truncate(about ? `${label} · ${escapeMarkdown(about)}` : label, 100),
  workflowTaskTimeout: run.state.policy.taskTimeoutMs,
});

/** Gets the result of a role that works for the whole build. After a halt, a new child workflow resumes the role. */
export async function askRole<R extends RoleName>(
  run: BuildRun,
  role: R,
  { tier, workspace, name = role }: { tier: Tier; workspace: string; name?: string },
  assignment: Assignments[R],
): Promise<{ ref: Ref; outcome: RoleOutcomes[R] }> {
  const round = run.nextNumber(name);
  const traits: Trait[] = run.state.large ? ['planned'] : [];
  const who = { id: agentIds.ofBuild(name, round), role, tier, workspace, traits };
  let request = roleRequest(who, `${name} ${round}`, assignment);
  for (let part = 1; !request.result; part++) {
    const options = childOptions(run, request.label, part);
    const end = await executeChild<typeof agent<R>>('agent', { ...options, args: [run.buildRef, request] });
    request = end.asked;
    if (end.halt) await resolveHalt(run, end.halt);
  }
  return { ref: request.result.ref, outcome: request.result.digest };
}

/** Runs an advisory role that works for the whole build. Returns why it gave no result, if it gave none. */
export function askOptionalRole<R extends RoleName>(
  run: BuildRun,
  who: Agent<R>,
  assignment: Assignments[R],
): Promise<string | null> {
  const request = roleRequest(who, who.id, assignment);
  return executeChild<typeof adviser<R>>('adviser', { ...childOptions(run, who.id, 1), args: [run.buildRef, request] });
}
