import { closeSync, constants, openSync, readFileSync, statSync } from 'node:fs';
import type { z } from 'zod';
import type { ToolSpec } from '../../core/models/conversation.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import type { Step } from '../runtime/step.js';
import type { Background } from './background.js';

export interface ToolResult {
  text: string;
  failed?: boolean;
  /** A file was written. */
  changed?: boolean;
}

export const refuse = (reason: string): ToolResult => ({ text: `Error: ${reason}`, failed: true });

export interface ToolContext {
  workspace: Workspace;
  step: Step;
  readOnly: boolean;
  background: Background;
  /** How many characters a result may have. */
  limit: number;
}

export interface Tool<Schema extends z.ZodType = z.ZodType> {
  description: string;
  schema: Schema;
  run(input: z.output<Schema>, context: ToolContext): Promise<ToolResult>;
}

export const tool = <Schema extends z.ZodType>(definition: Tool<Schema>): Tool => definition;

/** A model's mistake. The message becomes the tool's result, and the agent goes on. */
export class ToolError extends Error {}

const MAX_FILE_BYTES = 20_000_000;

export function readBytes(workspace: Workspace, file: string, path: string): Buffer {
  const stats = statSync(file);
  if (!stats.isFile()) throw new ToolError(`${path} is not a regular file.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new ToolError(`${path} has ${stats.size} bytes, too many for this tool. Use bash.`);
  const { O_NOFOLLOW, O_NONBLOCK } = constants;
  const descriptor = workspace.pinned(file, (pinned) => openSync(pinned, O_NOFOLLOW | O_NONBLOCK));
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A tool that an MCP server provides. */
export interface ExternalTool {
  spec: ToolSpec;
  run(input: Record<string, unknown>, limit: number): Promise<ToolResult>;
}
