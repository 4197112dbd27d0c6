import type { FixedPoint, Reference, Source } from '../../workflows/schemas/evidence.js';
import type { PlannedTask } from '../../workflows/schemas/plan.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';
import type { LedgerStore } from '../ledger/store.js';
import { subjectiveClaims } from './contracts.js';

/** Stores a task's brief and criteria, and returns the rest of it. */
export async function storeTask(
  ledger: LedgerStore,
  build: string,
  prefix: string,
  task: PlannedTask,
): Promise<TaskSummary> {
  const { id, title, files, dependsOn, tier, risk, ...rest } = task;
  const spec = await ledger.content.put(build, 'spec', `${prefix}/${id}`, rest);
  return {
    id,
    title: firstLine(title, 120),
    files,
    dependsOn,
    tier,
    risk,
    spec,
    ...(rest.fixed?.[0] && { attests: true }),
    ...(subjectiveClaims(rest).length > 0 && { subjective: true }),
  };
}

export const describeSource = ({ file, line, quote, kind }: Source & { kind?: string }): string =>
  `${kind && kind !== 'other' ? `${kind}: ` : ''}"${quote}" (${file}${line ? `, line ${line}` : ''})`;

export const describeReference = ({ ref, use, when }: Reference): string =>
  use === 'primary' ? `${ref} (primary)` : `${ref} (conditional: ${when})`;

export const describeFixed = ({ aspect, element, value, essential }: FixedPoint): string =>
  `${aspect} of ${element}: ${value}${essential ? ' (the user calls this essential)' : ''}`;
