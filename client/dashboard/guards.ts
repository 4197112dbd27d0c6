import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "font-src 'self' blob: data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const securityHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  // A route may set a stricter policy of its own, and both then apply.
  c.header('Content-Security-Policy', POLICY, { append: true });
  c.header('X-Content-Type-Options', 'nosniff');
  c.header('Referrer-Policy', 'no-referrer');
  c.header('Cross-Origin-Resource-Policy', 'same-origin');
  if (!c.res.headers.has('Cache-Control')) c.header('Cache-Control', 'no-store');
};

/** This stops DNS rebinding, where the Host header keeps the attacker's name. Any port is allowed, for tunnels. */
export const guardHost: MiddlewareHandler = async (c, next) =>
  /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i.test(c.req.header('Host') ?? '')
    ? next()
    : c.json({ error: 'The dashboard answers only as 127.0.0.1 or localhost.' }, 403);

const sha256 = (text: string) => createHash('sha256').update(text).digest();

/** There is no cookie, since a browser would send it to every other port of this host. */
export const requireToken =
  (token: string): MiddlewareHandler =>
  async (c, next) => {
    const given = /^Bearer +(\S+)$/i.exec(c.req.header('Authorization') ?? '')?.[1] ?? c.req.query('token') ?? '';
    if (timingSafeEqual(sha256(given), sha256(token))) return next();
    const error = 'The token is missing or wrong. `nightyard open` gives a link that carries it.';
    return c.json({ error }, 401, { 'WWW-Authenticate': 'Bearer' });
  };
