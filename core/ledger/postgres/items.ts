import type { Item } from '../../../workflows/schemas/learning.js';
import type { ItemStore, SelfReview, SelfReviewStore } from '../learning.js';
import { type Database, json } from './database.js';

export const itemStore = ({ query }: Database): ItemStore => ({
  async list(repository) {
    const sql = 'select body from items where repository = $1 order by serial';
    return (await query<{ body: Item }>(sql, repository)).map(({ body }) => body);
  },

  async add(repository, item) {
    const sql = 'insert into items (repository, id, body) values ($1, $2, $3) on conflict do nothing returning 1';
    return (await query(sql, repository, item.id, json(item))).length > 0;
  },

  async update(repository, item) {
    await query('update items set body = $3 where repository = $1 and id = $2', repository, item.id, json(item));
  },

  async close(repository, item, reason, builtBy) {
    const sql =
      'insert into closures (repository, id, item, reason, built_by) values ($1, $2, $3, $4, $5) on conflict do nothing';
    await query(sql, repository, item.id, json(item), reason, builtBy);
  },

  reopen: async (repository, id) =>
    void (await query('delete from closures where repository = $1 and id = $2', repository, id)),

  async closed(repository) {
    const sql = 'select item, reason, built_by as "builtBy", at from closures where repository = $1 order by at';
    const found = await query<{ item: Item; reason: string; builtBy: string | null; at: Date }>(sql, repository);
    return found.map(({ item, reason, builtBy, at }) => ({
      ...item,
      closed: { at: at.toISOString(), reason, ...(builtBy && { builtBy }) },
    }));
  },
});

export const selfReviewStore = ({ query }: Database): SelfReviewStore => ({
  async put(repository, review) {
    const sql =
      'insert into self_reviews (id, repository, body) values ($1, $2, $3) on conflict (id) do update set body = $3';
    await query(sql, review.id, repository, json(review));
  },

  async latest(repository, count) {
    const sql = 'select body from self_reviews where repository = $1 order by serial desc limit $2';
    return (await query<{ body: SelfReview }>(sql, repository, count)).map(({ body }) => body);
  },
});
