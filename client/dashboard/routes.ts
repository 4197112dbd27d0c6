import { Hono } from 'hono';
import type { Nightyard } from '../nightyard.js';

export function buildRoutes(yard: Nightyard): Hono {
  return new Hono().get('/builds', async (c) => c.json(await yard.list()));
}
