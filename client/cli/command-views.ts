import { asShown } from '../../core/system/capture.js';
import { elapsed, firstLine, truncate } from '../../workflows/schemas/vocabulary.js';
import type { LoggedCommand, RunningCommand } from '../index.js';
import { indent, oneLine, paint, safe } from './output.js';

/** The board must fit on the screen, so the commands share this many lines of output. */
const OUTPUT_LINES = 6;

const nameOf = ({ kind, command, task }: Pick<LoggedCommand, 'kind' | 'command'> & { task?: string | null }) =>
  `${task ? `${task} ` : ''}${kind}: ${oneLine(firstLine(command, 60))}`;

/** The part of the board that shows each running command, with its time so far and its last lines. */
export function runningLines(commands: RunningCommand[]): string[] {
  const width = (process.stderr.columns || 120) - 8;
  const each = Math.max(1, Math.floor(OUTPUT_LINES / commands.length));
  return commands.flatMap(({ seconds, lastLines, ...command }) => [
    `  ${paint.cyan('▸')} ${nameOf(command)} ${paint.dim(`· ${elapsed(seconds)}`)}`,
    ...lastLines.slice(-each).map((line) => paint.dim(`    │ ${truncate(safe(line).replaceAll('\t', ' '), width)}`)),
  ]);
}

const FIRST_REPORT_SECONDS = 2;
const REPORT_EVERY_SECONDS = 30;

/** Reports running commands where there is no board to redraw: one line when a command proves slow, and then a few. */
export class CommandReports {
  /** For each running command, its time at which the next line is due. */
  private due = new Map<string, number>();

  linesFor(commands: RunningCommand[] = []): string[] {
    const earlier = this.due;
    this.due = new Map();
    return commands.flatMap(({ seconds, lastLines, ...command }) => {
      const key = `${command.startedAt} ${nameOf(command)}`;
      const due = earlier.get(key) ?? FIRST_REPORT_SECONDS;
      this.due.set(key, seconds < due ? due : seconds + REPORT_EVERY_SECONDS);
      const last = oneLine(lastLines.at(-1) ?? '');
      return seconds < due ? [] : `${nameOf(command)} · running for ${elapsed(seconds)}${last && ` · ${last}`}`;
    });
  }
}

const RESULTS = {
  passed: 'passed in',
  failed: 'failed in',
  'could-not-run': 'could not run, and ended after',
  interrupted: 'was interrupted after',
  running: 'has been running for',
};

export function loggedCommandView(logged: LoggedCommand): string {
  const { kind, command, task, state, exitCode, startedAt, durationMs, output } = logged;
  const result = `${RESULTS[state]} ${elapsed(Math.round(durationMs / 100) / 10)}${exitCode ? ` (exit code ${exitCode})` : ''}`;
  const heading = `=== ${startedAt.toTimeString().slice(0, 8)} ${task ? `${task} ` : ''}${kind} ${result}`;
  const shown = safe(output.trimEnd().split('\n').map(asShown).join('\n'));
  return [paint.bold(heading), `$ ${safe(command)}`, indent(shown)].filter(Boolean).join('\n');
}
