import { z } from 'zod';
import { codeOf } from '../../core/system/errors.js';
import { OutsideWorkspaceError } from '../../core/workspace/resolve-path.js';
import { bash } from './bash.js';
import { read } from './read.js';
import { refuse, type Tool, type ToolContext, ToolError, type ToolResult } from './tool.js';
import { edit, write } from './write.js';

export const TOOLS = { read, write, edit, bash };
export type ToolName = keyof typeof TOOLS;

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'There is no such file.',
  ENOTDIR: 'A part of the path is a file, not a folder.',
  EEXIST: 'A part of the path is a file, not a folder.',
  EISDIR: 'The path is a folder.',
  ELOOP: 'A command has just replaced the file with a link.',
  EACCES: 'Permission denied.',
  ENAMETOOLONG: 'The path is too long.',
  ERR_INVALID_ARG_VALUE: 'The path is not valid.',
};

/** Runs a tool. What the model got wrong comes back as its result; only our own faults are thrown. */
export async function runTool({ schema, run }: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) return refuse(`wrong arguments.\n${z.prettifyError(parsed.error)}`);
  try {
    return await run(parsed.data, context);
  } catch (error) {
    if (error instanceof ToolError || error instanceof OutsideWorkspaceError) return refuse(error.message);
    const text = FILE_ERRORS[codeOf(error) ?? ''];
    if (!text) throw error;
    return refuse(text);
  }
}
