import type { TaskSpec } from '../../core/ledger/documents.js';
import { describeFixed, describeReference, describeSource } from '../../core/plans/tasks.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { numbered, tag } from './prompt.js';
import type { Briefing } from './role.js';

// The parts of an opening message that describe a task.

const OTHERS_AUDITS = 5;
export const taskPart = ({ id, title }: TaskSummary): string => tag('task', `${id}: ${title}`);

/** The criteria are numbered, because an implementer names its tests by those numbers. */
export const criteriaOf = ({ acceptance }: TaskSpec): string => tag('criteria', numbered(acceptance).join('\n'));

export const referencesOf = ({ refs }: TaskSpec): string => tag('references', refs?.map(describeReference));

/** What has been quoted for the task: requirements, or for a fix the evidence of the fault. */
export const requirementsOf = ({ quotes = [], evidence = [] }: TaskSpec): string =>
  tag('requirements', quotes.map(describeSource)) + tag('evidence', evidence.map(describeSource));

export const fixedPointsOf = ({ fixed = [] }: TaskSpec): string =>
  tag('fixed_points', numbered(fixed.map(describeFixed)).join('\n'));

/** Every audit of this task, and the latest of the others, with the implementers' responses. */
export async function auditsPart({ build }: Briefing, task: string): Promise<string> {
  const events = await build.ledger.content.events(build.id, { kind: 'audit' });
  const others = events.filter((event) => event.task !== task).slice(-OTHERS_AUDITS);
  const shown = events.filter((event) => event.task === task || others.includes(event));
  const lines = shown.map((event) => `${event.task}: ${event.text}`);
  return tag('audits', lines);
}
