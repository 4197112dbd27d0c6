import type { CommandWatcher, StartedCommand } from '../core/context/record-command.js';
import { asShown } from '../core/system/capture.js';
import { elapsed, firstLine } from '../workflows/schemas/vocabulary.js';

const MAX_LINE = 10_000;
const TIME_EVERY_MS = 10_000;

/** Prints a command and each line of its output, and now and then its time so far. */
export function printCommand({ command }: StartedCommand, print: (line: string) => void): CommandWatcher {
  const started = Date.now();
  let unfinished = '';
  print(`$ ${command}`);
  const timer = setInterval(() => {
    // A progress bar or a row of dots may not end its line for minutes.
    const progress = asShown(unfinished).slice(-100);
    const time = elapsed(Math.round((Date.now() - started) / 1000));
    print(`▸ ${firstLine(command, 60)} · running for ${time}${progress && ` · ${progress}`}`);
  }, TIME_EVERY_MS);
  return {
    onOutput(text) {
      const lines = (unfinished + text).split('\n');
      unfinished = (lines.pop() ?? '').slice(-MAX_LINE);
      for (const line of lines) print(`  ${asShown(line)}`);
    },
    onEnd() {
      clearInterval(timer);
      if (unfinished) print(`  ${asShown(unfinished)}`);
    },
  };
}
