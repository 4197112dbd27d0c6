import type { Item } from '../../../workflows/schemas/learning.js';
import type { ItemStore, SelfReviewStore } from '../learning.js';
import { type Database, IF_NEW, json } from './database.js';

export const itemStore = ({ query, column, run, insert }: Database): ItemStore => ({
  list: (repository) => column('select body from items where repository = $1 order by serial', repository),

  add: async (repository, item) =>
    (await insert<true>('items', { repository, id: item.id, body: json(item) }, IF_NEW)) ?? false,

  update: (repository, item) =>
    run('update items set body = $3 where repository = $1 and id = $2', repository, item.id, json(item)),

  close: (repository, item, reason, builtBy) =>
    insert(
      'closures',
      { repository, id: item.id, item: json(item), reason, built_by: builtBy },
      'on conflict do nothing',
    ),

  reopen: (repository, id) => run('delete from closures where repository = $1 and id = $2', repository, id),

  async closed(repository) {
    const sql = 'select item, reason, built_by as "builtBy", at from closures where repository = $1 order by at';
    const found = await query<{ item: Item; reason: string; builtBy: string | null; at: Date }>(sql, repository);
    return found.map(({ item, reason, builtBy, at }) => ({
      ...item,
      closed: { at: at.toISOString(), reason, ...(builtBy && { builtBy }) },
    }));
  },
});

export const selfReviewStore = ({ column, insert }: Database): SelfReviewStore => ({
  put: (repository, review) =>
    insert(
      'self_reviews',
      { id: review.id, repository, body: json(review) },
      'on conflict (id) do update set body = excluded.body',
    ),

  latest: (repository, count) =>
    column('select body from self_reviews where repository = $1 order by serial desc limit $2', repository, count),
});
