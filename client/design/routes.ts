import { Hono } from 'hono';
import type { Nightyard } from '../nightyard.js';

/** Mounted at `/api/design`, behind the dashboard's token. */
export function designRoutes(_yard: Nightyard): Hono {
  return new Hono();
}
