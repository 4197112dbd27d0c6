import { build } from './build.js';
import { designBatch } from './design-batch.js';
import { queue } from './queue.js';
import type { Workflows } from './schemas/workflows.js';
import { selfReview } from './self-review.js';
import { track } from './track.js';
import { watchLabel } from './watch.js';

export { adviser, agent } from './child.js';
export { task } from './task/task.js';
export { build, designBatch, queue, selfReview, track, watchLabel };

// The compiler checks here that each workflow accepts what the client starts it with.
({ build, designBatch, queue, selfReview, track, watchLabel }) satisfies Workflows;
