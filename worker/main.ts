import { DefaultLogger, Runtime } from '@temporalio/worker';
import { Installation } from './installation.js';
import { markWorkerReady } from './stack/record.js';
import { startWorker } from './worker.js';

// The worker process that the supervisor runs.

Runtime.install({ logger: new DefaultLogger('WARN') });
const installation = new Installation(process.env);
const worker = await startWorker(installation);
markWorkerReady(installation, process.pid);
await worker.stopped;
process.exit(0);
