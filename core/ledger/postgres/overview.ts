import { ENDINGS } from '../../../workflows/schemas/vocabulary.js';
import { accountOf } from '../money.js';
import type { OverviewStore, StatusFacts } from '../overview.js';
import type { Database } from './database.js';
import { type RoleSpending, spendingByRole, spendingOf } from './money.js';

const SPENT = 'coalesce((select spent from accounts where accounts.id = $1 || builds.id), 0) as spent';

const latest = (kind: string) =>
  `(select body from documents where build = builds.id and kind = '${kind}' order by serial desc limit 1)`;

// Postgres cannot look into JSON that holds a NUL, so whatever has a person's or a model's text is matched as text.
const OUTLINES = `select id, repository ->> 'location' as repo, state, strpos(input::text, '"kind":"') = 0 as "hasBranch", ${SPENT},
    substring(input::text from '"follows":"([^"]+)"') as follows,
    coalesce(strpos(${latest('tracker-state')}::text, '"state":"stopped"') > 0, false) as "hasStopped",
    case when state = any($2) then coalesce(
      (select at from events where build = builds.id and kind = 'ended' order by at desc limit 1), created_at
    ) end as "endedAt"
  from builds order by "endedAt" desc nulls first, created_at desc`;

const SHOWN = `id, repository ->> 'location' as repo, repository ->> 'branch' as branch, headline, ${latest('proof')} as proof,
    (select coalesce(json_agg(body order by position), '[]') from tasks where build = builds.id) as tasks,
    (select coalesce(json_agg(body order by serial), '[]') from cards where build = builds.id and cards.state = 'open') as cards`;

const OVERVIEWS = `select ${SHOWN}, left(goal, 500) as goal, ${SPENT}, ${latest('tracker-state')} as trackers,
    (select coalesce(sum(amount), 0) from calls where build = builds.id and calls.state = 'unconfirmed') as unconfirmed
  from unnest($2::text[]) with ordinality as wanted (id, place) join builds using (id) order by place`;

const STATUS_FACTS = `select ${SHOWN}, coalesce(substr(goal, 1, $2), goal) as goal, input,
    (select coalesce(json_agg(roles), '[]') from (${spendingByRole('builds.id')}) as roles) as roles,
    exists (select from events where build = builds.id and kind = 'cancelling') as "wasAskedToCancel"
  from builds where $1::text[] is null or id = any($1) order by created_at desc`;

export const overviewStore = ({ query, column }: Database): OverviewStore => ({
  outlines: () => query(OUTLINES, accountOf(''), ENDINGS),
  open: () => column('select id from builds where state <> all($1) order by created_at desc', ENDINGS),
  of: (ids) => query(OVERVIEWS, accountOf(''), ids),
  async statusFacts({ ids, goalLength }) {
    const rows = await query<Omit<StatusFacts, 'spending'> & { roles: RoleSpending[] }>(STATUS_FACTS, ids, goalLength);
    return rows.map(({ roles, ...facts }) => ({ ...facts, spending: spendingOf(roles) }));
  },
});
