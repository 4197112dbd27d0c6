// The entries of a build's log. An event's `text` is for people and may be reworded at any time, so code that needs a
// fact from an event reads its `data`. Kinds are stored in the ledger: add to them, but never rename one.

/** The kinds of event that carry data, and what each carries. */
export interface EventData {
  'card-answered': { note?: string | undefined };
  critique: { warning: string };
  /** `strayFiles` kept a self-review's proposal from being merged, because the proposal did not name them. */
  ended: { strayFiles?: string[] | undefined };
  /** The name of the quality target that was measured, or whose round was dropped. */
  quality: { target?: string | undefined };
  /** One sentence for each quality target that the build did not reach. */
  verified: { missedTargets: string[] };
  /** The paths that were added to a task's allowed paths. */
  widened: { paths: string[] };
}

type KindWithoutData =
  | 'adversary'
  | 'advisory-failed'
  | 'assumption'
  | 'audit'
  | 'bad-signal'
  | 'brief-rewritten'
  | 'budget-alert'
  | 'bug'
  | 'cancelling'
  | 'card'
  | 'card-expired'
  | 'card-withdrawn'
  | 'checks'
  | 'cleanup'
  | 'conflict'
  | 'control'
  | 'flaky'
  | 'gate-failed'
  | 'host'
  | 'intake'
  | 'launch'
  | 'left-out'
  | 'lesson'
  | 'merge'
  | 'no-ruling'
  | 'old-failure'
  | 'phase'
  | 'plan'
  | 'proof'
  | 'research'
  | 'review'
  | 'routed'
  | 'ruling'
  | 'settings'
  | 'setup-agent'
  | 'share'
  | 'spot-check'
  | 'stale'
  | 'steer'
  | 'takeover'
  | 'task-added'
  | 'task-landed'
  | 'task-moot'
  | 'task-skipped'
  | 'task-split'
  | 'task-started'
  | 'tracker'
  | 'triaged'
  | 'unconfirmed-answer'
  | 'unsafe-merge'
  | 'warning'
  | 'webhook-failed';

export type EventKind = keyof EventData | KindWithoutData;

/** An event as the code that logs it describes it. */
export type LogEvent<Kind extends EventKind = EventKind> = {
  [K in Kind]: { kind: K; text: string; task?: string | undefined } & (K extends keyof EventData
    ? { data: EventData[K] }
    : unknown);
}[Kind];

/** `key` is unique within the build, so an event that is written twice is stored once. */
export type BuildEvent<Kind extends EventKind = EventKind> = LogEvent<Kind> & { key: string };
