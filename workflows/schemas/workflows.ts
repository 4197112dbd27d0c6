import type { ScheduledReview } from '../ports.js';
import type { ScheduledPoll } from './queue.js';
import type { BuildInput, BuildRef } from './state.js';

/** The workflows that the client starts. It starts them by name, because it may not load their code. */
export interface Workflows {
  build: (input: BuildInput) => Promise<unknown>;
  designBatch: (input: BuildInput) => Promise<unknown>;
  queue: () => Promise<unknown>;
  selfReview: (review: ScheduledReview & { hostQueue: string }) => Promise<unknown>;
  track: (buildRef: BuildRef) => Promise<unknown>;
  watchLabel: (poll: ScheduledPoll) => Promise<unknown>;
}
