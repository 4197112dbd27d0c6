import { fieldFor } from '../rules/cards.js';
import { isUnfinished } from '../rules/graph.js';
import { escapeMarkdown } from '../rules/markdown.js';
import type { CardStatus, OptionStatus, Status, TaskStatus } from '../schemas/status.js';
import { dollars, truncate } from '../schemas/vocabulary.js';

// Temporal allows 20,000 bytes of details, and a character takes up to three.
const MAX_LENGTH = 6600;
const MAX_ROWS = 25;

/** The build's page in Temporal's Web UI, in Markdown. Cards come first, since they are what a person acts on. */
export function renderDetails(status: Status): string {
  const { budget, tasks } = status;
  const shown = tasks.length <= MAX_ROWS ? tasks : tasks.filter(isUnfinished).slice(0, MAX_ROWS);
  const spend = `${dollars(budget.spentUsd)} of ${dollars(budget.capUsd)}`;
  const blocks = [
    `**${status.state}** · ${status.phase} · budget: \`${spend}\` · ${budget.tokens} tokens`,
    escapeMarkdown(status.outcome ?? ''),
    ...status.cards.map((card) => renderCard(card, budget.capUsd)),
    shown.length > 0
      ? ['| Task | Title | State | Attempts | Reviews |', '|---|---|---|---|---|', ...shown.map(renderRow)].join('\n')
      : '',
    shown.length < tasks.length ? `${tasks.length - shown.length} more tasks: \`nightyard status ${status.id}\`` : '',
  ];
  return truncate(blocks.filter(Boolean).join('\n\n'), MAX_LENGTH);
}

function renderRow({ id, title, state, step, attempts, reviews }: TaskStatus): string {
  const verdicts = reviews.slice(-4).map(({ kind, verdict }) => `${kind} ${verdict}`);
  const cells = [id, truncate(title, 60), step ? `${state}: ${step}` : state, `${attempts}`, verdicts.join(', ')];
  return `| ${cells.map(escapeMarkdown).join(' | ')} |`;
}

function renderCard(card: CardStatus, capUsd: number): string {
  const signal = (option: OptionStatus) => {
    const field = fieldFor(card, option);
    const extra = { note: { note: 'YOUR NOTE' }, budgetUsd: { budgetUsd: capUsd * 2 || 1 } };
    return JSON.stringify({ card: card.id, option: option.id, ...(field && extra[field]) });
  };
  return [
    `### Card ${card.id}: ${card.kind}`,
    truncate(card.question, 900).split('\n').map(escapeMarkdown).join('  \n'),
    `It waits until ${card.expiresAt}. To answer, send the signal \`decide\` with one of these:`,
    card.options.map((option) => `- ${escapeMarkdown(option.label)}: \`${signal(option)}\``).join('\n'),
  ].join('\n\n');
}
