import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { Capture } from '../system/capture.js';
import { type CommandResult, quote } from '../system/command.js';
import { whileSuspended } from '../system/suspend.js';
import type { WorkspaceContext } from './context.js';
import { type SandboxedResult, toPlainOutput } from './sandboxed-command.js';
import { SHELL_FUNCTIONS, SHELL_LOOP } from './shell-script.js';
import type { Workspace } from './workspace.js';

const LIFE_MS = 7 * 24 * 3600_000;
/** A shell that takes this long over what takes it no time is broken, perhaps by a command, and is closed. */
const ANSWER_MS = 30_000;

export interface ShellOptions {
  readOnly: boolean;
  pidFile: string;
}

/** How a shell ended. It is empty if it was closed. */
export type ShellEnd = Partial<Pick<CommandResult, 'passedLimit'>> & { error?: unknown };

/**
 * One sandbox in which many commands run, so that they share its network and can see and signal each other's processes.
 * To the launcher it is one long command, so the limits apply to all of them together, and all end with it.
 */
export class Shell {
  readonly ended: Promise<ShellEnd>;
  private readonly input = new PassThrough({ encoding: 'utf8' });
  private readonly closing = new AbortController();
  private refused = new Set<string>();
  private onOutput: ((text: string) => void) | undefined;

  constructor(
    private readonly workspace: Workspace<WorkspaceContext>,
    private readonly options: ShellOptions,
  ) {
    const { input } = this;
    const { signal } = this.closing;
    input.write(`${SHELL_FUNCTIONS}\0`);
    const onOutput = (text: string) => this.onOutput?.(text);
    const onRefused = (hosts: Set<string>) => {
      this.refused = hosts;
    };
    this.ended = workspace.run(SHELL_LOOP, { ...options, timeoutMs: LIFE_MS, signal, input, onOutput, onRefused }).then(
      ({ passedLimit }) => ({ passedLimit }),
      (error: unknown) => (signal.aborted ? {} : { error }),
    );
  }

  /** Runs a command to its end, as `Workspace.run` does. Only one may run at a time. */
  async run(script: string, timeoutMs: number, signal: AbortSignal): Promise<SandboxedResult> {
    const started = Date.now();
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      this.input.write('interrupt\0');
    }, timeoutMs);
    const { answer, ...printed } = await this.call('foreground', [script], timeoutMs + ANSWER_MS, signal).finally(() =>
      clearTimeout(timer),
    );
    const refusedHosts = [...this.refused];
    this.refused.clear();
    return {
      ...printed,
      output: toPlainOutput(printed, this.workspace.build.mask),
      exitCode: timedOut ? null : answer,
      timedOut,
      data: Buffer.alloc(0),
      durationMs: Date.now() - started,
      refusedHosts,
    };
  }

  /** Starts a command whose output goes to a file of the scratch folder. Returns its process group, or null if the shell has ended. */
  async start(script: string, log: string, signal: AbortSignal): Promise<number | null> {
    return (await this.call('background', [script, log], ANSWER_MS, signal)).answer;
  }

  whileSuspended<T>(work: () => Promise<T>): Promise<T> {
    return whileSuspended(JSON.parse(readFileSync(this.options.pidFile, 'utf8')), work);
  }

  /** Ends the shell and all that it has started, and waits until they have gone. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.ended;
  }

  /** Calls one of the shell's functions, and collects what is printed until it answers or the shell ends. */
  private async call(name: string, words: string[], deadlineMs: number, signal: AbortSignal) {
    signal.throwIfAborted();
    const mark = randomBytes(8).toString('hex');
    const answerLine = new RegExp(`${mark} (\\d+)\\n`);
    const printed = new Capture();
    const answered = new Promise<number>((resolve) => {
      let recent = '';
      this.onOutput = (text) => {
        printed.add(Buffer.from(text));
        recent = recent.slice(-2 * mark.length) + text;
        const [, answer] = answerLine.exec(recent) ?? [];
        if (answer) resolve(Number(answer));
      };
    });
    const close = () => this.closing.abort();
    const deadline = setTimeout(close, deadlineMs);
    signal.addEventListener('abort', close);
    this.input.write(`${name} ${[mark, ...words].map(quote).join(' ')}\0`);
    const outcome = await Promise.race([answered, this.ended]);
    clearTimeout(deadline);
    signal.removeEventListener('abort', close);
    this.onOutput = undefined;

    signal.throwIfAborted();
    const output = printed.toBuffer().toString().replace(answerLine, '');
    if (typeof outcome === 'number') return { answer: outcome, output };
    if (outcome.error) throw outcome.error;
    return { answer: null, output, passedLimit: outcome.passedLimit };
  }
}
