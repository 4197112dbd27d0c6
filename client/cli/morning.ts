import type { Command } from 'commander';
import { renderMorning, SCREEN } from '../../core/reports/morning-text.js';
import type { Morning, Nightyard } from '../index.js';
import { format, paint, print, safe } from './output.js';

const withSafeTexts = (morning: Morning): Morning =>
  JSON.parse(JSON.stringify(morning), (_, value: unknown) => (typeof value === 'string' ? safe(value) : value));

export function addMorningCommand(program: Command, yard: Nightyard): void {
  program
    .command('morning')
    .description('show on one screen what needs you, what is ready, what failed or is held, and what is queued')
    .option('--since <duration>', 'how far to look back for builds that have ended, such as 12h or 3d (default: 24h)')
    .action(async ({ since }: { since?: string }) => {
      const { rows = 0, columns = 0 } = process.stdout;
      const screen = { rows: Math.max(rows, SCREEN.rows), columns: Math.max(columns, SCREEN.columns) };
      const morning = await yard.morning({ since, limit: format.json ? undefined : screen.rows });
      print(morning, () => renderMorning(withSafeTexts(morning), screen, paint.bold));
    });
}
