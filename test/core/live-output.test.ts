import { expect, test, vi } from 'vitest';
import { CommandReports } from '../../client/cli/command-views.js';
import { printCommand, printTime } from '../../client/print-command.js';
import { Batches } from '../../core/system/capture.js';
import { OutputMasker } from '../../core/workspace/output-masker.js';

test('output is masked wherever it is cut into pieces', () => {
  const masked = ['secret-1234', 'secret-1234-and-more', 'BEGIN KEY\nabc123\nEND KEY'];
  const output = 'a secret-1234-and-more b secret-\u001b[1;31m1234\u001b[0m c BEGIN KEY\nabc123\nEND KEY d secret';
  for (let size = 1; size <= output.length; size++) {
    const masker = new OutputMasker({ keys: {}, variables: {}, masked });
    const pieces = output.match(new RegExp(`.{1,${size}}`, 'gs')).map((piece) => masker.add(piece));
    expect(pieces.join('') + masker.end(), `in pieces of ${size}`).toBe('a [masked] b [masked] c [masked] d secret');
  }
});

test('a line that is not finished is shown, unless it may start a secret', () => {
  const masker = new OutputMasker({ keys: {}, variables: {}, masked: ['secret-1234'] });
  expect([masker.add('....'), masker.add('.. secr'), masker.add('ecy')]).toEqual(['....', '.. ', 'secrecy']);
});

test('a flood of output is passed on in one bounded batch, and no character is cut in two', () => {
  const texts = [];
  const batches = new Batches((text) => texts.push(text));
  for (let count = 0; count < 200; count++) batches.add(Buffer.alloc(50_000, 'x'));
  batches.add(Buffer.from('é').subarray(0, 1));
  batches.flush();
  batches.add(Buffer.from('é').subarray(1));
  batches.flush();
  expect(texts[0].length).toBeLessThan(700_000);
  expect(texts.slice(1)).toEqual(['é']);
});

test('without a terminal, a slow command gets a line at first and then one every 30 seconds', () => {
  const reports = new CommandReports();
  const at = (seconds) => [
    { kind: 'check', command: 'make', task: 'A', startedAt: 'x', seconds, lastLines: ['cc a.c'] },
  ];
  expect(Array.from({ length: 70 }, (_, index) => reports.linesFor(at(index + 1))).flat()).toEqual([
    'A check: make · running for 2 s · cc a.c',
    'A check: make · running for 32 s · cc a.c',
    'A check: make · running for 1 min 2 s · cc a.c',
  ]);
});

test('init gives the time so far, with the line that is not finished, until the command ends', ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines = [];
  const watcher = printCommand({ kind: 'check', command: 'make', workspace: 'base' }, (line) => lines.push(line));
  watcher.onOutput('cc a.c\n10%\r50%');
  vi.advanceTimersByTime(10_000);
  watcher.onEnd();
  vi.advanceTimersByTime(10_000);
  expect(lines).toEqual(['$ make', '  cc a.c', '▸ make · running for 10 s · 50%', '  50%']);
});

test('verify gives only the time of a slow command, and nothing of a quick one', ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines = [];
  for (const ms of [9_000, 20_000]) {
    const watcher = printTime({ kind: 'setup', command: 'npm ci', workspace: 'base' }, (line) => lines.push(line));
    watcher.onOutput('added 3 packages\n');
    vi.advanceTimersByTime(ms);
    watcher.onEnd();
  }
  expect(lines).toEqual(['▸ npm ci · running for 10 s', '▸ npm ci · running for 20 s']);
});
