import type { Context } from 'hono';
import type { z } from 'zod';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';

/** Checks a request's query or body against a schema. */
export const checked = <T>(shape: z.ZodType<T>, value: unknown): T =>
  validate(shape, { value, where: (path) => path.join('.') || 'The body' });

export async function readBody<T>(c: Context, shape: z.ZodType<T>): Promise<T> {
  return checked(shape, await c.req.json().catch(() => Promise.reject(new InputError('The body must be JSON.'))));
}
