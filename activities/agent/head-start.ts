import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { BuildContext, type Services } from '../../core/context/build-context.js';
import type { ToolsOutcome, TurnScoped } from '../../workflows/ports.js';
import { runTools } from './run-tools.js';

/** This is short, because a workflow handles no signal while it waits for a local activity. */
const QUICK_MS = 250;
/** The activity follows within milliseconds, unless Temporal is down or the build was terminated. */
const ORPHAN_MS = 10_000;

interface Batch {
  input: TurnScoped;
  outcome: Promise<ToolsOutcome>;
  stop: AbortController;
  orphaned: NodeJS.Timeout;
}

const keyOf = ({ build, agent, turn }: TurnScoped) => `${build} ${agent.id} ${turn}`;

/**
 * Most batches of tool calls take less time than Temporal needs to schedule an activity. So a batch begins once its reply
 * is stored, and a local activity collects it. Only one that is slow or fails passes to a real activity, with its
 * heartbeats, retries and cancellation.
 */
export class HeadStart {
  private readonly batches = new Map<string, Batch>();

  constructor(private readonly services: Services) {}

  /** Begins a turn's batch, unless it has begun or is for another worker to run. */
  begin(input: TurnScoped): Batch | undefined {
    const { home, draining } = this.services;
    const begun = this.batches.get(keyOf(input));
    if (begun || draining.aborted || !existsSync(home.build(input.build).clone)) return begun;
    const stop = new AbortController();
    const batch = {
      input,
      stop,
      outcome: BuildContext.open(this.services, input.build, stop.signal).then((build) => runTools(build, input)),
      orphaned: setTimeout(() => this.take(input)?.stop.abort(), ORPHAN_MS).unref(),
    };
    // A batch may never be collected, and its failure must not become an unhandled rejection.
    batch.outcome.catch(() => {});
    this.batches.set(keyOf(input), batch);
    return batch;
  }

  /** Returns the batch's outcome if it is quick. Null means that the workflow must run the activity, which calls `finish`. */
  async collect(input: TurnScoped, signal: AbortSignal): Promise<ToolsOutcome | null> {
    const batch = this.begin(input);
    if (!batch) return null;
    const outcome = await Promise.race([batch.outcome.catch(() => null), sleep(QUICK_MS, null, { ref: false })]);
    if (outcome) this.take(input);
    // The activity would go to the next worker, which cannot take a running command over.
    else if (this.services.draining.aborted) return (await this.join(input, signal)?.catch(() => null)) ?? null;
    return outcome;
  }

  finish(build: BuildContext, input: TurnScoped): Promise<ToolsOutcome> {
    return this.join(input, build.signal) ?? runTools(build, input);
  }

  /** Stops what a cancelled build will never collect. */
  stopAll(build: string): void {
    for (const { input } of this.batches.values()) if (input.build === build) this.take(input)?.stop.abort();
  }

  private take(input: TurnScoped): Batch | undefined {
    const batch = this.batches.get(keyOf(input));
    this.batches.delete(keyOf(input));
    clearTimeout(batch?.orphaned);
    return batch;
  }

  private join(input: TurnScoped, signal: AbortSignal): Promise<ToolsOutcome> | undefined {
    const batch = this.take(input);
    const stop = () => batch?.stop.abort(signal.reason);
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
    return batch?.outcome;
  }
}
