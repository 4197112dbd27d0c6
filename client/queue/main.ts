import { Nightyard } from '../nightyard.js';
import { startItem } from './start.js';

// The process that starts one item of the queue. The worker starts it, so it must not start or replace the worker.

const yard = new Nightyard({ startsStack: false });
const context = { installation: yard.installation, session: yard.session, onProgress: () => {} };
await startItem(context, process.argv[2] ?? '').finally(() => yard.close());
