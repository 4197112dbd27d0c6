import { type Context, Hono } from 'hono';
import { messageOf } from '../../core/system/errors.js';
import { InputError } from '../errors.js';
import { guardHost, requireToken, securityHeaders } from './guards.js';
import { pageRoutes } from './pages.js';

function lazily<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

function answerError(error: Error, c: Context): Response {
  if (error instanceof InputError) return c.json({ error: error.message }, 400);
  console.error(`${new Date().toISOString()} ${c.req.method} ${c.req.path}: ${messageOf(error)}`);
  return c.json({ error: messageOf(error) || 'The stack does not answer.' }, 500);
}

const noRoute = (c: Context) => c.json({ error: `There is no route ${c.req.method} ${c.req.path}.` }, 404);

/** Routes whose code is loaded by their first request. */
function mount(app: Hono, path: string, load: () => Promise<Hono>): void {
  const routes = lazily(async () =>
    new Hono()
      .route(path, await load())
      .onError(answerError)
      .notFound(noRoute),
  );
  app.all(`${path}/*`, async (c) => (await routes()).fetch(c.req.raw, c.env));
}

export function dashboardApp(token: string): Hono {
  const yard = lazily(async () => new (await import('../nightyard.js')).Nightyard({ startsStack: false }));
  const app = new Hono().onError(answerError).notFound(noRoute);
  app.use(securityHeaders, guardHost);
  app.use('/api/*', requireToken(token));
  mount(app, '/api/design', async () => (await import('../design/routes.js')).designRoutes(await yard()));
  mount(app, '/api', async () => (await import('./routes.js')).buildRoutes(await yard()));
  return app.route('/', pageRoutes());
}
