import { z } from 'zod';
import type { ToolsOutcome } from '../../workflows/ports.js';
import { type Ref, truncate } from '../../workflows/schemas/vocabulary.js';
import { roleOf } from '../roles/index.js';
import { InvalidResult } from '../roles/role.js';
import type { SubmitContext } from '../runtime/submit-context.js';
import { refuse, type ToolResult } from '../tools/tool.js';

export type SubmitResult = ToolResult & Required<Pick<ToolsOutcome, 'submission'>>;

export const invalid = (error: string): SubmitResult => ({
  ...refuse(`the result was not accepted.\n${error}`),
  submission: { kind: 'invalid', error: truncate(error, 300) },
});

/**
 * The tool `submit`. It checks a result, and has the role store it as `ref`. The role may read the workspace, so
 * `withAgentStopped` must keep the agent's processes from changing it meanwhile.
 */
export async function submit(
  input: unknown,
  ref: Ref,
  context: SubmitContext,
  withAgentStopped: <T>(accept: () => Promise<T>) => Promise<T>,
): Promise<SubmitResult> {
  const { agent } = context;
  const role = roleOf(agent);
  // Models often write null for a field that they mean to leave out.
  const given: unknown = JSON.parse(JSON.stringify(input), (_, value: unknown) => value ?? undefined);
  const parsed = role.result(agent.traits ?? []).safeParse(given);
  if (!parsed.success) return invalid(z.prettifyError(parsed.error));
  try {
    const digest = await withAgentStopped(() => role.outcome(parsed.data, ref, context));
    return { text: 'Submitted.', submission: { kind: 'submitted', ref, digest } };
  } catch (error) {
    if (error instanceof InvalidResult) return invalid(error.message);
    throw error;
  }
}
