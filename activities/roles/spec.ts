import type { TaskSpec } from '../../core/ledger/documents.js';
import { describeFixed, describeReference, describeSource } from '../../core/plans/tasks.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import { readableDiff } from './parts.js';
import { numbered, tag, withIntro } from './prompt.js';
import type { Briefing } from './role.js';

// The parts of an opening message that describe a task.

const OTHERS_AUDITS = 5;
export const taskPart = ({ id, title }: TaskSummary): string => tag('task', `${id}: ${title}`);

/** The criteria are numbered, because an implementer names its tests by those numbers. */
export const criteriaOf = ({ acceptance }: TaskSpec): string => tag('criteria', numbered(acceptance).join('\n'));

export const referencesOf = ({ refs }: TaskSpec): string => tag('references', refs?.map(describeReference));

/** What has been quoted for the task: requirements, the evidence of a fault, or the findings that a revision may be about. */
export const requirementsOf = ({ quotes = [], evidence = [], minorFindings = [] }: TaskSpec): string =>
  tag('requirements', quotes.map(describeSource)) +
  tag('evidence', evidence.map(describeSource)) +
  tag(
    'review_notes',
    withIntro('The user was shown these minor findings. They count only if the user asks for them:', minorFindings),
  );

export const fixedPointsOf = ({ fixed = [] }: TaskSpec): string =>
  tag('fixed_points', numbered(fixed.map(describeFixed)).join('\n'));

/** For a revision: the report and the change that the user had before them. */
export async function whatTheUserSaw(briefing: Briefing, { seen }: TaskSpec, tip?: string): Promise<string[]> {
  if (!seen || !tip) return [];
  const { build, share } = briefing;
  return [
    tag('report', `The user had this report, and the diff below:\n${await build.excerpt(seen, share)}`),
    tag('diff', await readableDiff(briefing, build.repository.base, tip)),
  ];
}

/** Every audit of this task, and the latest of the others, with the implementers' responses. */
export async function auditsPart({ build }: Briefing, task: string): Promise<string> {
  const events = await build.ledger.content.events(build.id, { kind: 'audit' });
  const others = events.filter((event) => event.task !== task).slice(-OTHERS_AUDITS);
  const shown = events.filter((event) => event.task === task || others.includes(event));
  const lines = shown.map((event) => `${event.task}: ${event.text}`);
  return tag('audits', lines);
}
