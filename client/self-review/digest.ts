import { showFigure } from '../../core/learning/metrics.js';
import type { Proposed } from '../../core/learning/proposals.js';
import type { Stats } from '../../core/learning/stats.js';
import { bullets, prose, section } from '../../core/reports/markdown.js';
import { count, dollars } from '../../workflows/schemas/vocabulary.js';

interface Outcome {
  title: string;
  days: number;
  stats: Stats;
  notes: string[];
  found: Proposed[];
  audited: Proposed[];
  applied: Proposed[];
  queued: Proposed[];
  undone: Proposed[];
  pushed: Proposed[];
}

function line({ id, title, proposal: { class: level, why, state, failure, verdicts } }: Proposed): string {
  const judged =
    verdicts &&
    `Review: ${verdicts.review}. Adversary: ${verdicts.adversary}${verdicts.audit ? ` Audit: ${verdicts.audit}` : ''}`;
  return [
    `${id} (${level}): ${title}`,
    level !== 'SAFE' && why,
    state === 'undone' && `It failed, and waits for a diagnosis: ${failure}`,
    judged,
  ]
    .filter(Boolean)
    .join(' ');
}

export function renderDigest({ title, days, stats, notes, found, audited, ...ends }: Outcome): string {
  const listed = (items: Proposed[]) => (items.length > 0 ? bullets(items.map(line)) : ['Nothing.']);
  const parts = [
    `# ${prose(title)}`,
    section(
      `The last ${count(days, 'day')}`,
      bullets([
        `${count(stats.builds, 'build')} for ${dollars(stats.spentUsd)}. First-pass rate: ${showFigure('firstPassRate', stats.firstPassRate)}.`,
        ...stats.suggestions.map(({ text }) => text),
        ...notes,
      ]),
    ),
    section('New proposals', bullets(found.map(({ id, detail }) => `${id}: ${detail}`))),
    section('Audited again', bullets(audited.map(line))),
    section('Applied', listed(ends.applied)),
    section('Queued', listed(ends.queued)),
    section('Undone', listed(ends.undone)),
    section('Pushed', listed(ends.pushed)),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
