import { z } from 'zod';
import { describeExit } from '../../core/system/command.js';
import { ToolError, tool } from './tool.js';

const MAX_COMMAND_SECONDS = 3600;
// Linux takes no single argument above 128 KiB.
const MAX_COMMAND_BYTES = 100_000;

export const bashArguments = z.object({ command: z.string(), timeout: z.number().nullish() });

export const bash = tool({
  description:
    'Run a command in a fresh shell, in the project folder. What it starts ends with it. timeout is in seconds.',
  schema: bashArguments,
  async run({ command, timeout }, { workspace, step, readOnly, limit }) {
    if (step.interrupted)
      throw new ToolError(
        'A restart cut this command off, and it was not run again. Check what it did before you repeat it.',
      );
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes('\0')) {
      throw new ToolError('The command is too long, or holds a NUL. Write it to a file and run that.');
    }
    const { build } = workspace;
    const timeoutMs =
      timeout && timeout > 0
        ? Math.min(timeout, MAX_COMMAND_SECONDS) * 1000
        : Math.max(build.settings.timeouts.commandMs, 2 * (await build.ledger.evidence.longestCheck(build.id)));
    const finished = await workspace.run(command, { timeoutMs, readOnly, again: true });
    const failed = finished.exitCode !== 0;
    const { refusedHosts } = finished;
    const parts = [
      await build.excerpt(finished.output.trimEnd(), Math.min(limit, 16_000)),
      failed && `[${describeExit(finished)}]`,
      failed && refusedHosts.length > 0 && `[the sandbox does not allow ${refusedHosts.join(', ')}]`,
    ];
    return { text: parts.filter(Boolean).join('\n') || '(no output)', failed };
  },
});
