import { ENDINGS } from '../../../workflows/schemas/vocabulary.js';
import { accountOf } from '../money.js';
import type { OverviewStore } from '../overview.js';
import type { Database } from './database.js';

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

const OVERVIEWS = `select id, left(goal, 500) as goal, repository ->> 'location' as repo, repository ->> 'branch' as branch,
    headline, ${SPENT}, ${latest('proof')} as proof, ${latest('tracker-state')} as trackers,
    (select coalesce(json_agg(body order by position), '[]') from tasks where build = builds.id) as tasks,
    (select coalesce(json_agg(body order by serial), '[]') from cards where build = builds.id and cards.state = 'open') as cards
  from unnest($2::text[]) with ordinality as wanted (id, place) join builds using (id) order by place`;

export const overviewStore = ({ query, column }: Database): OverviewStore => ({
  outlines: () => query(OUTLINES, accountOf(''), ENDINGS),
  open: () => column('select id from builds where state <> all($1) order by created_at desc', ENDINGS),
  of: (ids) => query(OVERVIEWS, accountOf(''), ids),
});
