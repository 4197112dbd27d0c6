import type { z } from 'zod';
import type { Agent, Assignments, Digests, RoleName } from '../../workflows/schemas/agent.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context.js';
import type { ToolName } from '../workspace/tools/index.js';
import type { Workspace } from '../workspace/workspace.js';

export interface Briefing {
  build: BuildContext;
  agent: Agent;
  /** A fair share of the model's window for one long input, in characters. */
  share: number;
}

/** A role is data: a prompt, tools and a result. The agent loop is the same for all. */
export interface Role<R extends RoleName, Result = unknown> {
  system(): string;
  tools: ToolName[];
  /** Its commands cannot change the workspace. */
  readOnly: boolean;
  result: z.ZodType<Result>;
  /** The parts of the opening message. */
  open(briefing: Briefing, assignment: Assignments[R]): Promise<string[]>;
  /** What is wrong with a result that fits the schema. */
  faults?(result: Result): string[];
  /** Stores a valid result as `ref`, and says what workflow code needs to know of it. */
  digest(result: Result, ref: Ref, workspace: Workspace, agent: Agent): Promise<Digests[R]>;
}

export const role = <R extends RoleName, Result>(_name: R, definition: Role<R, Result>): Role<R> => definition;
