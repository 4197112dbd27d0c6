import type { Command } from 'commander';
import { renderMorning, SCREEN } from '../../core/reports/morning-text.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { Morning, Nightyard } from '../index.js';
import { format, paint, print, printHint, safe } from './output.js';
import { waitingLine } from './views.js';

const withSafeTexts = (morning: Morning): Morning =>
  JSON.parse(JSON.stringify(morning), (_, value: unknown) => (typeof value === 'string' ? safe(value) : value));

/** A build that an outage holds up counts as running, and would otherwise look well. */
async function describeHeldUp(yard: Nightyard): Promise<string> {
  const statuses = await yard.list({ goalLength: 0 });
  const [first, ...others] = statuses.filter(({ waitingFor }) => waitingFor);
  if (!first) return '';
  return `Held up, ${first.id}${others.length > 0 ? ` and ${others.length} more` : ''}: ${waitingLine(first)}`;
}

export function addMorningCommand(program: Command, yard: Nightyard): void {
  program
    .command('morning')
    .description('show on one screen what needs you, what is ready, what failed or is held, and what is queued')
    .option('--since <duration>', 'how far to look back for builds that have ended, such as 12h or 3d (default: 24h)')
    .action(async ({ since }: { since?: string }) => {
      const { rows = 0, columns = 0 } = process.stdout;
      const screen = { rows: Math.max(rows, SCREEN.rows), columns: Math.max(columns, SCREEN.columns) };
      const morning = await yard.morning({ since, limit: format.json ? undefined : screen.rows });
      const heldUp = morning.totals.running > 0 && !format.json ? await describeHeldUp(yard) : '';
      if (heldUp) screen.rows -= 3;
      print(morning, () => renderMorning(withSafeTexts(morning), screen, paint.bold));
      if (heldUp) printHint(truncate(heldUp, 2 * screen.columns));
    });
}
