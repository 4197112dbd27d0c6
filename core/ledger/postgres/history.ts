import type { BuildSummary } from '../../../workflows/ports.js';
import type { AssistantMessage } from '../../models/conversation.js';
import type { HistoryStore, Scope } from '../learning.js';
import { EVENT_COLUMNS, type EventRow, eventOf } from './content.js';
import type { Database } from './database.js';
import { REVIEW_COLUMNS } from './evidence.js';

// Batches of design edits and self-reviews have a build's row with a `kind`, and are not builds. Postgres cannot look
// into JSON that holds a NUL, so whatever may have a model's or a person's text in it is matched as text, or read whole.
const CHOSEN = `with chosen as (
  select id as build, repository ->> 'location' as repository, state, headline, created_at from builds
  where ($1::text is null or repository ->> 'location' = $1) and ($2::text is null or id = $2)
    and ($3::timestamptz is null or created_at >= $3) and strpos(input::text, '"kind":"') = 0)`;

const MAX_REPLIES = 20_000;

export function historyStore({ query }: Database): HistoryStore {
  const queryScope = <Row>({ repository, build, since }: Scope, sql: string, ...values: unknown[]) =>
    query<Row>(`${CHOSEN} ${sql}`, repository, build, since, ...values);
  return {
    async builds(scope) {
      const sql = 'select build, repository, headline, created_at as "createdAt" from chosen order by created_at';
      type Row = { build: string; repository: string; headline: BuildSummary; createdAt: Date };
      const found = await queryScope<Row>(scope, sql);
      return found.map(({ headline: { state, verified }, ...build }) => ({ ...build, state, verified }));
    },
    async commands(scope) {
      const replies = await queryScope<{ build: string; run: string; body: AssistantMessage }>(
        scope,
        `select build, run, body from chosen join messages using (build)
         where role = 'implementer' and key like '%/reply' and strpos(body::text, '"name":"bash"') > 0 order by serial desc limit $4`,
        MAX_REPLIES,
      );
      return replies
        .reverse()
        .flatMap(({ build, run, body }) =>
          body.calls.flatMap((call) =>
            call.name === 'bash' ? { build, run, command: String(JSON.parse(call.arguments).command ?? '') } : [],
          ),
        );
    },
    tasks: (scope) =>
      queryScope(
        scope,
        'select build, body as task from chosen join tasks using (build) order by created_at, position',
      ),
    reviews: (scope) =>
      queryScope(scope, `select build, ${REVIEW_COLUMNS} from chosen join reviews using (build) order by serial`),
    documents: (scope, kind) =>
      queryScope(
        scope,
        'select build, key as ref, body from chosen join documents using (build) where kind = $4 order by serial',
        kind,
      ),
    async events(scope, kinds) {
      const sql = `select build, ${EVENT_COLUMNS} from chosen join events using (build) where kind = any($4) order by serial`;
      return (await queryScope<EventRow & { build: string }>(scope, sql, kinds)).map((row) => eventOf(row));
    },
    costs: (scope) =>
      queryScope(
        scope,
        `select build, role, sum(amount) as spent from chosen join calls using (build)
         where calls.state in ('settled', 'unconfirmed') group by build, role`,
      ),
  };
}
