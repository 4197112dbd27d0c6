import { serve } from '@hono/node-server';
import { Installation } from '../../worker/installation.js';
import { markReady, readStack } from '../../worker/stack/record.js';
import { dashboardApp } from './app.js';

// The dashboard's process. It idles in every stack, so what it imports at the start must stay small.

const installation = new Installation(process.env);
const { ports, token } = readStack(installation);
if (!ports.dashboard || !token) throw new Error('The stack has no port for the dashboard. `nightyard up` starts it.');

// Node's own Request and Response stay in place, since the library runs in this process too.
const options = { hostname: '127.0.0.1', port: ports.dashboard, overrideGlobalObjects: false };
serve({ ...options, fetch: dashboardApp(token).fetch }, () => markReady(installation, 'dashboard', process.pid));
