import { Installation } from '../installation.js';
import { supervise } from './supervisor.js';

// The supervisor process.

const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => stop.abort());
await supervise(new Installation(process.env), stop.signal);
