import type { QueryDefinition, SignalDefinition, UpdateDefinition } from '@temporalio/common';
import type { Decision } from './card.js';
import type { LogEvent } from './events.js';
import type { Status, TaskStatus } from './status.js';
import type { Nudge } from './tracking.js';
import type { Nanos } from './vocabulary.js';

// The signals, queries and updates of our workflows. They are plain objects, which is all that the SDK's `defineSignal`
// and its siblings return, so that the client can import them without loading the workflow runtime.

export const statusQuery = { type: 'query', name: 'status' } as QueryDefinition<Status>;

/** Accepts any value, because a person types it. An invalid one is logged and changes nothing. */
export const decideSignal = { type: 'signal', name: 'decide' } as SignalDefinition<[unknown]>;
export const answerUpdate = { type: 'update', name: 'answer' } as UpdateDefinition<void, [Decision]>;
export const pauseUpdate = { type: 'update', name: 'setPaused' } as UpdateDefinition<void, [boolean]>;

export interface Progress {
  spentNanos?: Nanos;
  task?: Pick<TaskStatus, 'id' | 'attempts' | 'reviews' | 'step'>;
  note?: LogEvent;
}

/** A child workflow tells `build` how far it has come. */
export const progressSignal = { type: 'signal', name: 'progress' } as SignalDefinition<[Progress]>;

/** `build` asks a child workflow to stop at its next turn, so that `build` can continue as new. */
export const recallSignal = { type: 'signal', name: 'recall' } as SignalDefinition;

/** Asks `track` to compare the trackers with the ledger again, or `queue` to look for items. */
export const nudgeSignal = { type: 'signal', name: 'nudge' } as SignalDefinition<[Nudge]>;
