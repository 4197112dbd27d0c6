import { z } from 'zod';
import { describeExit } from '../../core/system/command.js';
import { hash } from '../../core/system/hash.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import { MAX_OUTPUT } from '../checks/output-limit.js';
import { type ToolContext, ToolError, type ToolResult, tool } from './tool.js';

const MAX_COMMAND_SECONDS = 3600;
// Linux takes no single argument above 128 KiB.
const MAX_COMMAND_BYTES = 100_000;

export const bashArguments = z.object({
  command: z.string(),
  timeout: z.number().nullish(),
  background: z.boolean().nullish(),
});

export const bash = tool({
  description:
    'Run a command in a fresh shell in the project. What it starts ends with it, unless background is true. timeout is in seconds. Scratch files go in $SCRATCH, which lasts.',
  schema: bashArguments,
  async run({ command, timeout, background: isBackground }, context) {
    const { workspace, step, readOnly, background } = context;
    if (step.interrupted)
      throw new ToolError(
        'A restart cut this command off, and it was not run again. Check what it did before you repeat it.',
      );
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes('\0')) {
      throw new ToolError('The command is too long, or holds a NUL. Write it to a file and run that.');
    }
    if (isBackground) return startInBackground(command, context);
    const { build } = workspace;
    const timeoutMs =
      timeout && timeout > 0
        ? Math.min(timeout, MAX_COMMAND_SECONDS) * 1000
        : Math.max(build.settings.timeouts.commandMs, 2 * (await build.ledger.evidence.longestCheck(build.id)));
    const shell = background.shellIn(workspace);
    const run =
      shell?.run(command, timeoutMs, build.signal) ?? workspace.run(command, { timeoutMs, readOnly, again: true });
    return describe(await run, context);
  },
});

/** It shows the first second of output, which is where a mistyped command or a taken port shows. */
async function startInBackground(command: string, context: ToolContext): Promise<ToolResult> {
  const { workspace, step, readOnly, background } = context;
  const { signal, settings } = workspace.build;
  const log = `${hash(step.id + workspace.name).slice(0, 6)}.log`;
  const shell = background.open(workspace, readOnly);
  const group = await shell.start(command, log, signal);
  const early = await describe(
    await shell.run(`sleep 1; cat "$SCRATCH/${log}"`, settings.timeouts.commandMs, signal),
    context,
  );
  if (early.failed) return early;
  const started = `[Started, until you submit. Its output and exit code go to $SCRATCH/${log}. To stop it: kill -- -${group}]`;
  return { text: `${started}\n${early.text}` };
}

async function describe(finished: SandboxedResult, { workspace, limit }: ToolContext): Promise<ToolResult> {
  const failed = finished.exitCode !== 0;
  const { refusedHosts } = finished;
  const parts = [
    await workspace.build.excerpt(finished.output.trimEnd(), Math.min(limit, MAX_OUTPUT)),
    failed && `[${describeExit(finished)}]`,
    failed && refusedHosts.length > 0 && `[the sandbox does not allow ${refusedHosts.join(', ')}]`,
  ];
  return { text: parts.filter(Boolean).join('\n') || '(no output)', failed };
}
