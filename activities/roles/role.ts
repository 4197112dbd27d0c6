import type { z } from 'zod';
import type { BuildContext } from '../../core/context/build-context.js';
import type { Agent, Assignments, RoleName, RoleOutcomes, Trait } from '../../workflows/schemas/agent.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import type { SubmitContext } from '../runtime/submit-context.js';
import type { Compared } from '../tools/copies.js';
import type { ToolName } from '../tools/index.js';
import type { ExternalTool } from '../tools/tool.js';
import { readPrompt } from './prompt.js';

export interface Briefing {
  build: BuildContext;
  agent: Agent;
  /** A fair share of the model's window for one long input, in characters. */
  share: number;
}

const MAX_SHARE = 120_000;

/** A token is about four characters, so the share is about a quarter of the model's window. */
export const briefingOf = (build: BuildContext, agent: Agent): Briefing => ({
  build,
  agent,
  share: Math.min(MAX_SHARE, build.settings.tiers[agent.tier].contextWindow),
});

/** A part of an opening message: text, or a stored image. */
export type Part = string | { image: Ref };

/** A role is data: a prompt, tools and a result. The agent loop is the same for all. */
export interface Role<R extends RoleName, Result = unknown> {
  system(traits: Trait[]): string;
  tools: ToolName[];
  externalTools?(build: BuildContext, agent: Agent): Promise<ExternalTool[]>;
  /** Its commands cannot change the workspace. */
  readOnly: boolean;
  /** For a role that compares a change with its base. Its commands run in throwaway copies of these commits. */
  compares?(build: BuildContext, assignment: Assignments[R]): Promise<Compared>;
  result(traits: Trait[]): z.ZodType<Result>;
  /** The parts of the opening message. */
  open(briefing: Briefing, assignment: Assignments[R]): Promise<Part[]>;
  /** Stores a result as `ref`, and says what workflow code needs to know of it. Or it calls `rejectIfAny`. */
  outcome(result: Result, ref: Ref, context: SubmitContext<R>): Promise<RoleOutcomes[R]>;
}

type Defaults = 'system' | 'tools' | 'readOnly';

/** Defines a role. By default its prompt is `NAME/prompt.md`, and it can read and run commands but change nothing. */
export function role<R extends RoleName, Result>(
  name: R,
  definition: Omit<Role<R, Result>, Defaults> & Partial<Pick<Role<R>, Defaults>>,
): Role<R> {
  return { system: () => readPrompt(`${name}/prompt.md`), tools: ['read', 'bash'], readOnly: true, ...definition };
}

export const has = ({ traits = [] }: Agent, trait: Trait): boolean => traits.includes(trait);

/** A result that fits its schema, and is wrong all the same. */
export class InvalidResult extends Error {}

const MAX_FAULTS = 40;

/** Sends a result back to the model, if there is anything wrong with it. */
export function rejectIfAny(faults: string[]): void {
  if (faults.length > 0) throw new InvalidResult([...new Set(faults)].slice(0, MAX_FAULTS).join('\n'));
}
