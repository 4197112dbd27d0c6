import { z } from 'zod';
import type { GitHubSite } from '../../ledger/tracking.js';
import { BoundedMap } from '../../system/collections.js';
import { hash } from '../../system/hash.js';
import { GitHubApi, nextPageOf, PAGE_SIZE } from '../github/api.js';
import { isRefusal } from '../http.js';

/** The latest answers, by token and URL. Losing them costs only one full answer each. */
const remembered = new BoundedMap<{ body: unknown; headers: Headers; text: string }>(1000);

/** Asks for each thing only if it has changed. GitHub does not count such a request against its rate limit. */
export class PollingApi extends GitHubApi {
  private readonly owner: string;

  constructor(site: GitHubSite, token: string | undefined, signal?: AbortSignal) {
    super(site, token, signal);
    this.owner = hash(`${site.api} ${token}`);
  }

  override async exchange<T>(method: string, path: string, body: object | undefined, shape: z.ZodType<T>) {
    if (method !== 'GET') return super.exchange(method, path, body, shape);
    const key = `${this.owner} ${path}`;
    const known = remembered.get(key);
    // A last page that is full stays the same when the list grows, and only its link to the next is new.
    const mayHideMore = Array.isArray(known?.body) && known.body.length >= PAGE_SIZE && !nextPageOf(known.headers);
    const etag = mayHideMore ? null : known?.headers.get('etag');
    const condition = etag ? { 'if-none-match': etag } : undefined;
    const reply = await super.exchange(method, path, body, z.unknown(), condition).catch((error: unknown) => {
      if (known && isRefusal(error, 304)) return known;
      throw error;
    });
    remembered.delete(key);
    const parsed = shape.safeParse(reply.body);
    if (!parsed.success) return super.exchange(method, path, body, shape);
    remembered.set(key, reply);
    return { ...reply, body: parsed.data };
  }
}
