import type { Command } from 'commander';
import { dollars, truncate } from '../../workflows/schemas/vocabulary.js';
import type { Nightyard, SelfReviewOptions, SelfReviewStatus } from '../index.js';
import { COMMAND, columns, oneLine, paint, print, printProgress, safe } from './output.js';

function statusView({ installed, schedules, autonomy, budget, queue, reviews }: SelfReviewStatus): string {
  const when = (time: string | null) => (time ? new Date(time).toLocaleString() : 'never');
  const [last] = reviews;
  const facts = [
    ...schedules.map(({ mode, cadence, nextAt }) => [mode, `${cadence}, next on ${when(nextAt)}`]),
    ['autonomy', `${autonomy}, with ${dollars(budget)} for each deep review`],
    ...(last ? [['last', `${last.id}, on ${when(last.at)}`]] : []),
  ];
  const rows = queue.map(({ id, title, proposal }) => [
    id,
    proposal.class,
    proposal.state,
    truncate(oneLine(title), 90),
  ]);
  return [
    installed ? '' : `No review is scheduled. \`${COMMAND} self-review install\` schedules them.`,
    columns(facts.map(([name = '', value = '']) => [paint.bold(name), value])).join('\n'),
    columns(rows).join('\n') || 'The queue is empty.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

const withLimits = (command: Command) =>
  command
    .option('--autonomy <level>', 'propose, apply_local or apply_push (default: propose)')
    .option('--budget <usd>', 'the cap of a deep review, with all its builds (default: 5)');

export function addSelfReviewCommands(program: Command, yard: Nightyard): void {
  const group = program
    .command('self-review')
    .description("manage scheduled reviews of a repository's builds")
    .option('--repo <path>', 'the repository (default: here)');
  const reviews = () => yard.selfReview(group.opts().repo);
  const show = async (status: Promise<SelfReviewStatus>) => print(await status, statusView);

  withLimits(group.command('install').description('schedule the reviews, with the keys and PATH of this shell'))
    .option('--light <cadence>', 'daily, weekly or disabled (default: daily, at 09:00)')
    .option('--deep <cadence>', 'daily, weekly or disabled (default: weekly, on Sundays at 03:00)')
    .action((flags: SelfReviewOptions) => show(reviews().install(flags)));
  group
    .command('uninstall')
    .description('remove the schedules, and keep the queue of proposals')
    .action(() => show(reviews().uninstall()));
  group
    .command('status', { isDefault: true })
    .description('show the schedules and the queue')
    .action(() => show(reviews().status()));
  withLimits(group.command('run').description('review now, and print the digest'))
    .option('--mode <mode>', 'light or deep', 'light')
    .option('--days <n>', 'how far to look back (default: 7 if light, 30 if deep)')
    .option('--dry-run', 'show the proposals without queuing or building any')
    .action(async (flags: { mode: string }) => {
      const reviewed = await reviews().run(flags);
      print(reviewed, () => safe(reviewed.digest));
      if (reviewed.file) printProgress(`The digest is in ${reviewed.file}.`);
    });
  group
    .command('diagnose <id> <text>')
    .description('say why a proposal failed, so that it may be tried again')
    .action(async (id: string, text: string) =>
      print(await reviews().diagnose(id, text), () => `${id} is queued again.`),
    );
}
