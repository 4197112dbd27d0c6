import { asShown } from '../../core/system/capture.js';
import { ABOUT_EXPERIMENTS } from '../../workflows/rules/proof.js';
import { count, elapsed, firstLine, truncate } from '../../workflows/schemas/vocabulary.js';
import type { LoggedCommand, RunningCommand } from '../index.js';
import { indent, oneLine, paint, safe } from './output.js';

/** The board must fit on the screen, so the commands share this many lines of output. */
const OUTPUT_LINES = 6;

const nameOf = ({ kind, command, task }: Pick<LoggedCommand, 'kind' | 'command'> & { task?: string | null }) =>
  `${task ? `${task} ` : ''}${kind}: ${oneLine(firstLine(command, 60))}`;

const linesOf = ({ kind, lastLines }: RunningCommand) => (kind === 'experiment' ? [ABOUT_EXPERIMENTS] : lastLines);

/** The part of the board that shows each running command, with its time so far and its last lines. */
export function runningLines(commands: RunningCommand[]): string[] {
  const width = (process.stderr.columns || 120) - 8;
  const each = Math.max(1, Math.floor(OUTPUT_LINES / commands.length));
  return commands.flatMap((command) => [
    `  ${paint.cyan('▸')} ${nameOf(command)} ${paint.dim(`· ${elapsed(command.seconds)}`)}`,
    ...linesOf(command)
      .slice(-each)
      .map((line) => paint.dim(`    │ ${truncate(safe(line).replaceAll('\t', ' '), width)}`)),
  ]);
}

const FIRST_REPORT_SECONDS = 2;
const REPORT_EVERY_SECONDS = 30;

/** Reports running commands where there is no board to redraw: one line when a command proves slow, and then a few. */
export class CommandReports {
  /** For each running command, its time at which the next line is due. */
  private due = new Map<string, number>();
  /** A proof runs many experiments in a row, so they share one time at which a line is due. */
  private experimentDueAt = 0;

  linesFor(commands: RunningCommand[] = []): string[] {
    const earlier = this.due;
    this.due = new Map();
    return commands.flatMap((command) => {
      const { kind, startedAt, seconds } = command;
      const key = `${startedAt} ${nameOf(command)}`;
      const due = earlier.get(key) ?? FIRST_REPORT_SECONDS;
      this.due.set(key, seconds < due ? due : seconds + REPORT_EVERY_SECONDS);
      if (seconds < due || (kind === 'experiment' && !this.takeExperimentTurn(command))) return [];
      const last = oneLine(linesOf(command).at(-1) ?? '');
      return `${nameOf(command)} · running for ${elapsed(seconds)}${last && ` · ${last}`}`;
    });
  }

  private takeExperimentTurn({ startedAt, seconds }: RunningCommand): boolean {
    const now = Date.parse(startedAt) / 1000 + seconds;
    if (now < this.experimentDueAt) return false;
    this.experimentDueAt = now + REPORT_EVERY_SECONDS;
    return true;
  }
}

const RESULTS = {
  passed: 'passed in',
  failed: 'failed in',
  'could-not-run': 'could not run, and ended after',
  interrupted: 'was interrupted after',
  running: 'has been running for',
};

const timeOf = (ms: number) => elapsed(Math.round(ms / 100) / 10);

const headingOf = ({ startedAt, task }: LoggedCommand, text: string) =>
  paint.bold(`=== ${startedAt.toTimeString().slice(0, 8)} ${task ? `${task} ` : ''}${text}`);

function loggedCommandView(logged: LoggedCommand): string {
  const { kind, command, state, exitCode, durationMs, output } = logged;
  const result = `${RESULTS[state]} ${timeOf(durationMs)}${exitCode ? ` (exit code ${exitCode})` : ''}`;
  const shown = safe(output.trimEnd().split('\n').map(asShown).join('\n'));
  return [headingOf(logged, `${kind} ${result}`), `$ ${safe(command)}`, indent(shown)].filter(Boolean).join('\n');
}

function experimentsView(first: LoggedCommand, all: LoggedCommand[]): string {
  const time = timeOf(all.reduce((sum, { durationMs }) => sum + durationMs, 0));
  return [
    headingOf(first, `${count(all.length, 'experiment')} in ${time}`),
    ...new Set(all.map(({ command }) => `$ ${safe(command)}`)),
    paint.dim(`  ${ABOUT_EXPERIMENTS} The output is in --json.`),
  ].join('\n');
}

/** Each setup command and check with its output. A task's experiments share one entry, as do those of verification. */
export const loggedCommandViews = (commands: LoggedCommand[]): string[] =>
  commands.flatMap((logged) => {
    if (logged.kind !== 'experiment') return loggedCommandView(logged);
    const all = commands.filter(({ kind, task }) => kind === 'experiment' && task === logged.task);
    return logged === all[0] ? experimentsView(logged, all) : [];
  });
