import type { CommandWatcher, StartedCommand } from '../core/context/record-command.js';
import { asShown } from '../core/system/capture.js';
import { elapsed, firstLine } from '../workflows/schemas/vocabulary.js';

const MAX_LINE = 10_000;
const TIME_EVERY_MS = 10_000;

type Print = (line: string) => void;

/** Prints only a command's time so far, now and then, so that a slow command is not mistaken for a hang. */
export function printTime({ command }: StartedCommand, print: Print, readProgress = () => ''): CommandWatcher {
  const started = Date.now();
  const timer = setInterval(() => {
    const progress = readProgress();
    const time = elapsed(Math.round((Date.now() - started) / 1000));
    print(`▸ ${firstLine(command, 60)} · running for ${time}${progress && ` · ${progress}`}`);
  }, TIME_EVERY_MS);
  return { onOutput() {}, onEnd: () => clearInterval(timer) };
}

/** Prints a command and each line of its output, and now and then its time so far. */
export function printCommand(started: StartedCommand, print: Print): CommandWatcher {
  let unfinished = '';
  print(`$ ${started.command}`);
  // A progress bar or a row of dots may not end its line for minutes.
  const timer = printTime(started, print, () => asShown(unfinished).slice(-100));
  return {
    onOutput(text) {
      const lines = (unfinished + text).split('\n');
      unfinished = (lines.pop() ?? '').slice(-MAX_LINE);
      for (const line of lines) print(`  ${asShown(line)}`);
    },
    onEnd() {
      timer.onEnd();
      if (unfinished) print(`  ${asShown(unfinished)}`);
    },
  };
}
