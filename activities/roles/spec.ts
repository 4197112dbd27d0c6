import type { TaskSpec } from '../../core/ledger/documents.js';
import { describeFixed, describeSource } from '../../core/plans/tasks.js';
import { tag } from './prompt.js';
import type { Briefing } from './role.js';

// The parts of a task's brief besides its own words and criteria.

const OTHERS_AUDITS = 5;
/** What has been quoted for the task: requirements, or for a fix the evidence of the fault. */
export const requirementsOf = ({ quotes = [], evidence = [] }: TaskSpec): string =>
  tag('requirements', quotes.map(describeSource)) + tag('evidence', evidence.map(describeSource));

export const fixedPointsOf = ({ fixed = [] }: TaskSpec): string =>
  tag('fixed_points', fixed.map((point, index) => `${index + 1}. ${describeFixed(point)}`).join('\n'));

/** Every audit of this task, and the latest of the others, with the implementers' responses. */
export async function auditsPart({ build }: Briefing, task: string): Promise<string> {
  const events = await build.ledger.content.events(build.id, { kind: 'audit' });
  const others = events.filter((event) => event.task !== task).slice(-OTHERS_AUDITS);
  const shown = events.filter((event) => event.task === task || others.includes(event));
  const lines = shown.map((event) => `${event.task}: ${event.text}`);
  return tag('audits', lines);
}
