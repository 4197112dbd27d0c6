import { type CommandStore, LOST_AFTER_MS } from '../commands.js';
import type { Database } from './database.js';

// A worker that dies cannot say so. Its command counts as interrupted once the record is no longer renewed, or as soon
// as another command has started in the same workspace.
const IS_ALIVE = `renewed_at > now() - interval '${LOST_AFTER_MS} milliseconds' and not exists (
  select from commands later
  where later.build = commands.build and later.workspace = commands.workspace and later.started_at > commands.started_at)`;

const COLUMNS =
  'kind, command, task, exit_code as "exitCode", started_at as "startedAt", duration_ms as "durationMs", output';

const RENEW = `on conflict (id) do update set state = excluded.state, exit_code = excluded.exit_code,
  duration_ms = excluded.duration_ms, output = excluded.output, renewed_at = now() where commands.state = 'running'`;

export const commandStore = ({ query, insert }: Database): CommandStore => ({
  put: (build, { exitCode, startedAt, durationMs, ...row }) =>
    insert('commands', { build, ...row, exit_code: exitCode, started_at: startedAt, duration_ms: durationMs }, RENEW),

  all: (build) =>
    query(
      `select ${COLUMNS}, case when state = 'running' and not (${IS_ALIVE}) then 'interrupted' else state end as state
       from commands where build = $1 order by started_at`,
      build,
    ),

  running: (build) =>
    query(
      `select ${COLUMNS}, state from commands where build = $1 and state = 'running' and ${IS_ALIVE} order by started_at`,
      build,
    ),
});
