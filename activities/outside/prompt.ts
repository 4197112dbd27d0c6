import { randomBytes } from 'node:crypto';
import type { BuildContext } from '../../core/context/build-context.js';
import type { Documents } from '../../core/ledger/documents.js';
import type { Message } from '../../core/models/conversation.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { PromptInput } from '../../workflows/ports.js';
import { detectLoop, LOOP_WINDOW, loopWarning, MAX_CORRECTIONS } from '../../workflows/rules/loops.js';
import type { AgentEnd, Submitted, TurnFingerprint } from '../../workflows/schemas/agent.js';
import { assignmentKey } from '../agent/brief.js';
import { submit } from '../agent/submit.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';
import { refuse, type ToolResult } from '../tools/tool.js';

export type End = AgentEnd<'implementer'>;

/** How far an outside agent has come with one prompt. It lasts through all the processes that work on that prompt. */
export class Prompt {
  readonly build: BuildContext;
  readonly workspace: Workspace;
  /** Set as soon as it is known how the prompt ends. The agent is then stopped at its next model call. */
  end: End | undefined;
  /** A fault of ours, which ends the activity once the agent has stopped. */
  fault: { error: unknown } | undefined;
  /** The transcript has a message that the agent must be interrupted for. */
  hasNews = false;
  /** How many pieces of the user's guidance the agent has been sent. While a turn is being put together, none counts as new. */
  steerings = Number.POSITIVE_INFINITY;
  finishedCalls = 0;
  private recent: TurnFingerprint[] = [];
  private writes: Promise<void> = Promise.resolve();
  private readonly attempt = randomBytes(4).toString('hex');
  private entries = 0;

  private constructor(
    readonly step: Step,
    readonly input: PromptInput,
    private readonly state: Documents['prompt-state'],
    private modelCalls: number,
  ) {
    this.build = step.build;
    this.workspace = new Workspace(step.build, input.agent.workspace);
    this.end = state.submission;
  }

  static async open(step: Step, input: PromptInput): Promise<Prompt> {
    const { ledger, id } = step.build;
    const state = (await ledger.content.get(id, 'prompt-state', `${step.id}/state`)) ?? { invalid: 0, warned: false };
    const calls = (await ledger.money.calls(id)).filter(
      ({ run, state }) => run === input.agent.id && state !== 'released',
    );
    return new Prompt(step, input, state, calls.length);
  }

  /** The agent has submitted or failed. A halt, by contrast, only puts its work off. */
  get isDecided(): boolean {
    return this.end !== undefined && this.end.kind !== 'halted';
  }

  get mustStop(): boolean {
    return Boolean(this.end || this.fault) || this.build.services.draining.aborted;
  }

  get mustInterrupt(): boolean {
    return this.mustStop || this.hasNews;
  }

  /** The first end stands, unless a submission follows it. */
  finish(end: End): void {
    if (!this.end || end.kind === 'submitted') this.end = end;
  }

  fail(reason: string): void {
    this.finish({ kind: 'failed', reason });
  }

  /** Adds a message to the transcript, masked, after all that were added before it. */
  record(message: Message): void {
    const { ledger, id } = this.build;
    const entry = { key: `${this.input.turn}/${this.attempt}/${++this.entries}`, message: this.build.maskIn(message) };
    this.write(() => ledger.content.append(id, this.input.agent, [entry]));
  }

  /** Adds a message for the agent. It gets this in its next turn. */
  tell(text: string): void {
    this.record({ role: 'user', text });
    this.hasNews = true;
  }

  /** Waits until the ledger has all that has been recorded. */
  stored(): Promise<void> {
    return this.writes;
  }

  /** Counts a model call. Returns false, and ends the prompt, if the agent has had all that it may. */
  takeTurn(): boolean {
    const { maxTurns } = this.input;
    if (this.modelCalls++ < maxTurns) return true;
    this.fail(`it used all ${maxTurns} of its turns`);
    return false;
  }

  /** A call that the agent gave up while the meter held it is no turn, or else a long outage would use them all. */
  giveBackTurn(): void {
    this.modelCalls--;
  }

  /** Counts a finished tool call. An agent that goes in circles is warned once, and then stopped. */
  noteCall(fingerprint: TurnFingerprint): void {
    this.finishedCalls++;
    // An agent cannot heed a warning that it has yet to get.
    if (this.hasNews) return;
    this.recent = [...this.recent, fingerprint].slice(-LOOP_WINDOW);
    const loop = detectLoop(this.recent);
    if (!loop) return;
    if (this.state.warned) this.fail(`it was going in circles: ${loop}`);
    else {
      this.state.warned = true;
      this.saveState();
      this.tell(loopWarning(loop));
    }
  }

  /** Checks and stores a result. It is in the ledger before the agent hears so, and is then never asked for again. */
  async submit(result: unknown, whileStill: Parameters<typeof submit>[3]): Promise<ToolResult> {
    const { build, workspace, state } = this;
    const { agent } = this.input;
    if (this.isDecided) return refuse('this call came after the end of your work.');
    const context = { build, agent, workspace, assignment: () => this.assignment() };
    const { submission, ...answer } = await submit(build.maskIn(result), this.step.id, context, whileStill);
    this.recent = [];
    if (submission.kind === 'submitted') state.submission = submission as Submitted<'implementer'>;
    else if (++state.invalid > MAX_CORRECTIONS) this.fail(`its result stayed invalid: ${submission.error}`);
    this.saveState();
    await this.stored();
    if (state.submission) this.finish(state.submission);
    return answer;
  }

  assignment(): Promise<Documents['assignment']> {
    return this.build.read('assignment', assignmentKey(this.input.agent));
  }

  private saveState(): void {
    this.write(() => this.build.write('prompt-state', `${this.step.id}/state`, this.state));
  }

  private write(write: () => Promise<unknown>): void {
    this.writes = this.writes
      .then(() => retryThroughOutages(this.build.ledger, write))
      .then(
        () => {},
        (error: unknown) => {
          this.fault ??= { error };
        },
      );
  }
}
