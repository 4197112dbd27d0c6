import type { HostRecord, HostReport, HostStore, Lease, WorkspaceImage, WorkspaceState } from '../hosts.js';
import { type Database, json } from './database.js';

const PLACING = 0x6e79686f;
const PART_BYTES = 8 * 2 ** 20;
const HELD = 'exists (select from placements where build = $1 and epoch = $2 for share)';

// All times are the database's, so the hosts' clocks need not agree.
export const hostStore = ({ query, transaction }: Database): HostStore => ({
  async report(host, { silentMs, lostMs }) {
    await query(
      `insert into hosts (queue, body, seen_at, steady_since, silent_after, lost_after)
       values ($1, $2, now(), now(), $3, $4)
       on conflict (queue) do update set body = $2, seen_at = now(), silent_after = $3, lost_after = $4,
         steady_since = case when hosts.seen_at + hosts.silent_after < now() then now() else hosts.steady_since end`,
      ...[host.queue, json(host), `${silentMs} ms`, `${lostMs} ms`],
    );
  },

  async list() {
    const found = await query<{ body: HostReport } & Pick<HostRecord, 'state' | 'steady' | 'builds'>>(
      `select body, steady_since + silent_after <= seen_at as steady, coalesce(busy.builds, 0) as builds,
         case when seen_at + lost_after < now() then 'lost'
           when seen_at + silent_after < now() or (body ->> 'draining')::boolean then 'away'
           else 'serving' end as state
       from hosts left join (
         select host, count(*) filter (where state = 'running') as builds from placements join builds on id = build
         where state in ('running', 'waiting', 'stale', 'paused') group by host
       ) as busy on host = queue
       where host is not null or seen_at > now() - interval '1 day'
       order by queue`,
    );
    return found.map(({ body, ...rest }) => ({ ...body, ...rest }));
  },

  async takeTurn() {
    await query('select pg_advisory_xact_lock($1)', PLACING);
  },

  lease: async (build) => (await query<Lease>('select build, host, epoch from placements where build = $1', build))[0],

  async place(build, host) {
    const sql = `insert into placements (build, host, epoch) values ($1, $2, 1)
       on conflict (build) do update set host = $2, epoch = placements.epoch + 1`;
    await query(sql, build, host);
  },

  holds: async ({ build, epoch }) => (await query(`select where ${HELD}`, build, epoch)).length > 0,

  async commits(build) {
    const sql = 'select commit from packs where build = $1 and part = 0 order by serial';
    return (await query<{ commit: string }>(sql, build)).map(({ commit }) => commit);
  },

  addPack: (build, commit, pack) =>
    transaction(async (tx) => {
      for (let part = 0; part * PART_BYTES < pack.length; part++) {
        const added = await tx.query(
          'insert into packs (build, commit, part, bytes) values ($1, $2, $3, $4) on conflict do nothing returning 1',
          ...[build, commit, part, pack.subarray(part * PART_BYTES, (part + 1) * PART_BYTES)],
        );
        // Two packs of one commit need not be alike, so their parts must not mix.
        if (added.length === 0) return;
      }
    }),

  async pack(build, commit) {
    const sql = 'select bytes from packs where build = $1 and commit = $2 order by part';
    return Buffer.concat((await query<{ bytes: Buffer }>(sql, build, commit)).map(({ bytes }) => bytes));
  },

  async workspace(build, name) {
    const sql = 'select body as image, epoch from workspaces where build = $1 and name = $2';
    return (await query<{ image: WorkspaceImage; epoch: number }>(sql, build, name))[0];
  },

  async saveWorkspace({ build, epoch }, name, image) {
    await query(
      `insert into workspaces (build, name, body, epoch) select $1, $3, $4, $2 where ${HELD}
       on conflict (build, name) do update set body = workspaces.body || excluded.body, epoch = $2, state = 'kept'`,
      ...[build, epoch, name, json(image)],
    );
  },

  async markWorkspace({ build, epoch }, name, from, to) {
    const [row] = await query<{ state: WorkspaceState }>(
      `update workspaces set epoch = $2, state = case state when $4 then $5 else state end
       where build = $1 and name = $3 and ${HELD} returning state`,
      ...[build, epoch, name, from, to],
    );
    return row?.state;
  },
});
