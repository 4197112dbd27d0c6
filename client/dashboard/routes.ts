import { randomUUID } from 'node:crypto';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { readStats } from '../../core/learning/stats.js';
import { answerCard, steerBuild } from '../control.js';
import type { Nightyard } from '../nightyard.js';
import type { Session } from '../session.js';
import { readBoard } from './board.js';
import { checked, readBody } from './body.js';
import { parseMarkdown } from './markdown.js';
import { queueRoutes } from './queue.js';
import { readChange, readImage, readReviews, readSpend, readTranscript } from './reads.js';

const MAX_BODY_BYTES = 2 ** 20;

const answerShape = z.strictObject({
  option: z.string(),
  note: z.string().optional(),
  budgetUsd: z.number().optional(),
});
const serial = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number)
  .optional();
const rangeShape = z.object({ run: z.string(), after: serial, before: serial });
const buildsShape = z.object({ goalLength: serial.pipe(z.int32().optional()) });
const listsShape = z.object({ since: z.string().optional(), limit: serial });

/** The routes of one build. Each POST answers with the build's status, and with what a terminal would print. */
function oneBuild(yard: Nightyard) {
  const app = new Hono().basePath('/:id');
  const idOf = (c: Context) => c.req.param('id') ?? '';
  app.use(async (c, next) => {
    await (await yard.session()).build(idOf(c));
    await next();
  });
  const get = (path: string, read: (session: Session, id: string, c: Context) => Promise<object>) =>
    app.get(path, async (c) => c.json(await read(await yard.session(), idOf(c), c)));
  const post = (path: string, act: (id: string, c: Context, tell: (notice: string) => void) => Promise<void>) =>
    app.post(path, async (c) => {
      const notices: string[] = [];
      await act(idOf(c), c, (notice) => notices.push(notice));
      return c.json({ ...(await yard.status(idOf(c))), ...(notices.length > 0 && { notices }) });
    });

  get('/', (_, id) => yard.status(id));
  get('/events', ({ ledger }, id) => ledger.content.events(id));
  get('/spend', readSpend);
  get('/runs', ({ ledger }, id) => ledger.content.runs(id));
  get('/transcript', (session, id, c) => readTranscript(session, id, checked(rangeShape, c.req.query())));
  get('/diff', (session, id, c) => readChange(session, id, c.req.query('task')));
  get('/reviews', readReviews);
  get('/decisions', (_, id) => yard.decisions(id));
  get('/spot-checks', async ({ ledger }, id) => (await ledger.content.all(id, 'spot-check')).map(({ body }) => body));
  get('/report', async (_, id) => {
    const markdown = await yard.report(id);
    return { markdown, tree: parseMarkdown(markdown) };
  });
  app.get('/images/:key{.+}', async (c) => {
    const image = await readImage(await yard.session(), idOf(c), c.req.param('key'));
    if (!image) return c.json({ error: 'The build has no such screenshot.' }, 404);
    return c.body(image, 200, { 'Content-Type': 'image/jpeg' });
  });

  post('/cards/:card', async (id, c, onProgress) => {
    const { option, note, budgetUsd: budget } = await readBody(c, answerShape);
    const answering = { onProgress, fromShell: false };
    await answerCard(await yard.session(), id, c.req.param('card') ?? '', option, { note, budget }, answering);
  });
  post('/steer', async (id, c, tell) => {
    const { text } = await readBody(c, z.strictObject({ text: z.string() }));
    const notice = await steerBuild(await yard.session(), id, text, randomUUID());
    if (notice) tell(notice);
  });
  for (const action of ['pause', 'resume', 'cancel'] as const) post(`/${action}`, (id) => yard[action](id));
  return app;
}

export function buildRoutes(yard: Nightyard): Hono {
  const app = new Hono();
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.json({ error: 'The body is over 1 MiB.' }, 413) }));
  app.get('/builds', async (c) => c.json(await yard.list(checked(buildsShape, c.req.query()))));
  app.get('/board', async (c) => c.json(await readBoard(yard, checked(listsShape, c.req.query()).limit ?? 20)));
  app.get('/morning', async (c) => c.json(await yard.morning(checked(listsShape, c.req.query()))));
  app.get('/cards', async (c) => c.json(await yard.cards()));
  app.get('/stats', async (c) =>
    c.json(await readStats((await yard.session()).ledger, { repository: c.req.query('repo') || undefined })),
  );
  return app.route('/queue', queueRoutes(yard)).route('/builds', oneBuild(yard));
}
