import type { HostRecord, HostReport, HostStore } from '../hosts.js';
import { type Database, IF_NEW, json } from './database.js';

const PLACEMENT_LOCK = 0x6e79686f;
const PART_BYTES = 8 * 2 ** 20;
const HELD = 'exists (select from placements where build = $1 and epoch = $2 for share)';

// All times are the database's, so the hosts' clocks need not agree.
export const hostStore = ({ query, first, column, value, exists, run, transaction }: Database): HostStore => ({
  report: (host, { silentMs, lostMs }) =>
    run(
      `insert into hosts (queue, body, seen_at, steady_since, silent_after, lost_after)
       values ($1, $2, now(), now(), $3, $4)
       on conflict (queue) do update set body = $2, seen_at = now(), silent_after = $3, lost_after = $4,
         steady_since = case when hosts.seen_at + hosts.silent_after < now() then now() else hosts.steady_since end`,
      ...[host.queue, json(host), `${silentMs} ms`, `${lostMs} ms`],
    ),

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

  takeTurn: () => run('select pg_advisory_xact_lock($1)', PLACEMENT_LOCK),

  lease: (build) => first('select build, host, epoch from placements where build = $1', build),

  place: (build, host) =>
    run(
      `insert into placements (build, host, epoch) values ($1, $2, 1)
       on conflict (build) do update set host = $2, epoch = placements.epoch + 1`,
      ...[build, host],
    ),

  holds: ({ build, epoch }) => exists(`select where ${HELD}`, build, epoch),

  commits: (build) => column('select commit from packs where build = $1 and part = 0 order by serial', build),

  addPack: (build, commit, pack) =>
    transaction(async (tx) => {
      for (let part = 0; part * PART_BYTES < pack.length; part++) {
        const bytes = pack.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
        // Two packs of one commit can differ, so their parts must not mix.
        if (!(await tx.insert<true>('packs', { build, commit, part, bytes }, IF_NEW))) return;
      }
    }),

  async pack(build, commit) {
    const sql = 'select bytes from packs where build = $1 and commit = $2 order by part';
    return Buffer.concat(await column<Buffer>(sql, build, commit));
  },

  workspace: (build, name) =>
    first('select body as image, epoch from workspaces where build = $1 and name = $2', build, name),

  saveWorkspace: ({ build, epoch }, name, image) =>
    run(
      `insert into workspaces (build, name, body, epoch) select $1, $3, $4, $2 where ${HELD}
       on conflict (build, name) do update set body = workspaces.body || excluded.body, epoch = $2, state = 'kept'`,
      ...[build, epoch, name, json(image)],
    ),

  markWorkspace: ({ build, epoch }, name, from, to) =>
    value(
      `update workspaces set epoch = $2, state = case state when $4 then $5 else state end
       where build = $1 and name = $3 and ${HELD} returning state`,
      ...[build, epoch, name, from, to],
    ),
});
