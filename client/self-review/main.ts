import { Nightyard } from '../nightyard.js';

// The process of a scheduled review. The worker starts it, so it must not start or replace the worker.

const [repository, mode = '', id] = process.argv.slice(2);
const yard = new Nightyard({ startsStack: false });
await yard
  .selfReview(repository)
  .run({ mode, id })
  .finally(() => yard.close());
