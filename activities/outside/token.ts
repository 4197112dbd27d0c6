import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Whether a request has the token in either of the headers that the providers use for a key. */
export const hasToken = ({ headers }: IncomingMessage, token: string): boolean =>
  [headers['x-api-key'], headers.authorization?.replace(/^Bearer /i, '')].some(
    (given) => given && timingSafeEqual(digest(`${given}`), digest(token)),
  );
