import type { FixedPoint, Reference, Source } from '../../workflows/schemas/evidence.js';
import type { TaskSpec } from '../ledger/documents.js';
import { tag } from './prompt.js';
import type { Briefing } from './role.js';

// The parts of a task's brief besides its own words and criteria.

const OTHERS_AUDITS = 5;

export const describeSource = ({ file, line, quote, kind }: Source & { kind?: string }): string =>
  `${kind && kind !== 'other' ? `${kind}: ` : ''}"${quote}" (${file}${line ? `, line ${line}` : ''})`;

export const describeReference = ({ ref, use, when }: Reference): string =>
  use === 'primary' ? `${ref} (primary)` : `${ref} (conditional: ${when})`;

export const describeFixed = ({ aspect, element, value, essential }: FixedPoint): string =>
  `${aspect} of ${element}: ${value}${essential ? ' (the user calls this essential)' : ''}`;

/** What has been quoted for the task: requirements, or for a fix the evidence of the fault. */
export const requirementsOf = ({ quotes = [], evidence = [] }: TaskSpec): string =>
  tag('requirements', quotes.map(describeSource)) + tag('evidence', evidence.map(describeSource));

export const fixedPointsOf = ({ fixed = [] }: TaskSpec): string =>
  tag('fixed_points', fixed.map((point, index) => `${index + 1}. ${describeFixed(point)}`).join('\n'));

/** Every audit of this task, and the latest of the others, with the implementers' responses. */
export async function auditsFor({ build }: Briefing, task: string): Promise<string> {
  const events = await build.ledger.content.events(build.id, { kind: 'audit' });
  const others = events.filter((event) => event.task !== task).slice(-OTHERS_AUDITS);
  const shown = events.filter((event) => event.task === task || others.includes(event));
  return tag(
    'audits',
    shown.map((event) => `${event.task}: ${event.text}`),
  );
}
