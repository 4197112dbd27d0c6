import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';

const fileOf = (page: string, name: string) => new URL(`../${page}/page/${name}`, import.meta.url);

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#0d171c"/>' +
    '<path d="M3 23h26M7 23c7 0 7-9 14-9h8" fill="none" stroke="#e9e4d6" stroke-width="2.5"/><circle cx="9" cy="9" r="4" fill="#ffb547"/></svg>',
);

function shell(c: Context, page: string): Response | Promise<Response> {
  if (!existsSync(fileOf(page, 'main.js'))) return c.notFound();
  return c.html(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Nightyard</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
${existsSync(fileOf(page, 'main.css')) ? `<link rel="stylesheet" href="/assets/${page}/main.css">` : ''}
<script type="module" src="/assets/${page}/main.js"></script>
</head>
<body><div id="app"></div><noscript>This page needs JavaScript.</noscript></body>
</html>
`);
}

/** Serves the bundle of `client/NAME/page` at `/NAME`, and the dashboard's at `/`. They hold no data, so need no token. */
export function pageRoutes(): Hono {
  return new Hono()
    .get('/', (c) => shell(c, 'dashboard'))
    .get('/:page{[a-z]+}', (c) => shell(c, c.req.param('page')))
    .get('/assets/:page{[a-z]+}/:name', async (c) => {
      const { page, name } = c.req.param();
      const bytes = /^[\w-]+\.\w+$/.test(name) && (await readFile(fileOf(page, name)).catch(() => null));
      if (!bytes) return c.notFound();
      // Every file but the entry points has its content's hash in its name, so it can be cached for ever.
      const life = name.startsWith('main.') ? 'no-cache' : 'max-age=31536000, immutable';
      const type = getMimeType(name) ?? 'application/octet-stream';
      return c.body(new Uint8Array(bytes), 200, { 'Content-Type': type, 'Cache-Control': life });
    });
}
