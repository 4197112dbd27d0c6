import { defineQuery, defineSignal, defineUpdate } from '@temporalio/workflow';
import type { BuildEvent } from '../ports.js';
import type { Decision } from './card.js';
import type { Status, TaskStatus } from './status.js';
import type { Nanos } from './vocabulary.js';

export const statusQuery = defineQuery<Status>('status');

/** Takes anything, since a person types it; a bad one is noted and changes nothing. */
export const decideSignal = defineSignal<[unknown]>('decide');
export const answerUpdate = defineUpdate<void, [Decision]>('answer');
export const pauseUpdate = defineUpdate<void, [boolean]>('setPaused');

export interface Progress {
  spentNanos?: Nanos;
  task?: Pick<TaskStatus, 'id' | 'attempts' | 'reviews' | 'step'>;
  note?: Omit<BuildEvent, 'key'>;
}

/** From a child to `build`. */
export const progressSignal = defineSignal<[Progress]>('progress');
/** From `build` to a child: stop at the next turn, so that `build` can continue as new. */
export const recallSignal = defineSignal('recall');
