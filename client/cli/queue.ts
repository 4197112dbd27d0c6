import type { Command } from 'commander';
import { groupBy } from '../../core/system/collections.js';
import { count, elapsed, firstLine } from '../../workflows/schemas/vocabulary.js';
import type {
  Nightyard,
  QueueChanges,
  QueueEntry,
  QueueOptions,
  QueueSettings,
  UnwatchOptions,
  WatchEntry,
  WatchOptions,
} from '../index.js';
import { askingForProvider, type RunFlags, readRunFlags, withGoalOptions } from './builds.js';
import { COMMAND, indent, oneLine, print, printHint, safe, table } from './output.js';

/** Many items are held for one reason, so each reason is printed once, under the table. */
export function queueView(entries: QueueEntry[]): string {
  const rows = entries.map(({ id, state, goal }) => [id, state, oneLine(firstLine(goal, 60))]);
  const byReason = groupBy(
    entries.filter(({ reason }) => reason),
    ({ reason }) => reason ?? '',
  );
  const reasons = [...byReason].map(
    ([reason, items]) =>
      `${items.length > 3 ? count(items.length, 'item') : items.map(({ id }) => id).join(', ')}:\n${indent(safe(reason))}`,
  );
  const none = `The queue is empty. Add to it with: ${COMMAND} queue add "GOAL"`;
  return [table(['ITEM', 'STATE', 'GOAL'], rows, none), ...reasons].join('\n\n');
}

function watchView({ label, name, everySeconds, polledAt, problem, ignored }: WatchEntry): string {
  const polled = polledAt ? ` It was last polled at ${new Date(polledAt).toLocaleString()}.` : '';
  const notes = [
    ...(problem ? [problem] : []),
    ...ignored.map(({ issue, reason }) => `${issue} is ignored. ${reason}`),
  ];
  const head = `Watching ${name} for the label ${label}, every ${elapsed(everySeconds)}.${polled}`;
  return safe([head, ...notes.map((note) => indent(note))].join('\n'));
}

function settingsView({ atOnce, between, paused }: QueueSettings): string {
  const hours = between ? `between ${between.from} and ${between.to} (${between.timeZone})` : 'at any time';
  const usual = `The queue runs ${count(atOnce, 'build')} at once, and starts them ${hours}.`;
  return paused ? `${usual} It is paused: builds that have started go on, and no more start.` : usual;
}

export function addQueueCommands(program: Command, yard: Nightyard): void {
  const queue = program.command('queue').description('queue builds, to run a few at a time');
  async function printList(): Promise<void> {
    print(await yard.queue().list(), queueView);
    for (const watch of await yard.queue().watches()) printHint(watchView(watch));
  }

  withGoalOptions(queue.command('add').description('check a build as `run` does, and queue it; spends nothing'))
    .option('--after <id>', 'begin at the tip of this item or build, once it is done')
    .action(async (goal: string | undefined, flags: RunFlags & Pick<QueueOptions, 'after'>) => {
      const options = await readRunFlags(goal, flags);
      const entry = await askingForProvider(yard, () => yard.queue().add(options));
      print(entry, ({ id, reason }) => safe(`Queued ${id}. ${reason ?? `See the queue with: ${COMMAND} queue list`}`));
    });

  queue
    .command('list', { isDefault: true })
    .description('show the items whose builds have not ended')
    .action(printList);

  queue
    .command('remove <id>')
    .description('take out an item that has not started')
    .action((id: string) => yard.queue().remove(id).then(printList));

  queue
    .command('move <id> <place>')
    .description('put an item at this place among those that have not started; 1 is next')
    .action((id: string, place: string) => yard.queue().move(id, place).then(printList));

  withGoalOptions(queue.command('watch').description('queue the GitHub issues or Jira tickets that get a label'))
    .option('--label <name>', 'the label; only someone on the team can give it')
    .option('--tracker <name>', 'github or jira (default: jira if a project is set)')
    .option('--every <duration>', 'how often to poll (default: 1m)')
    .option('--no-unattended', 'let the builds ask their questions')
    .action(async (goal: string | undefined, flags: RunFlags & Pick<WatchOptions, 'label'>) => {
      const options = { ...(await readRunFlags(goal, flags)), label: flags.label };
      print(await askingForProvider(yard, () => yard.queue().watch(options)), watchView);
    });

  queue
    .command('watches')
    .description('show the labels that are watched, and their problems')
    .action(async () =>
      print(await yard.queue().watches(), (all) => all.map(watchView).join('\n') || 'No label is watched.'),
    );

  queue
    .command('unwatch')
    .description('stop watching, and withdraw the issues whose builds have not started')
    .option('--repo <path|url>', 'the repository (default: here, or the only one that is watched)')
    .option('--label <name>', 'only this label')
    .action(async (options: UnwatchOptions) => {
      const line = ({ name, label }: WatchEntry) => `${name} is no longer watched for the label ${label}.`;
      print(
        await yard.queue().unwatch(options),
        (ended) => safe(ended.map(line).join('\n')) || 'No label was watched.',
      );
    });

  queue
    .command('pause')
    .description('start no more items')
    .action(async () => print(await yard.queue().pause(), settingsView));

  queue
    .command('resume')
    .description('start items again, and retry those that could not be started')
    .action(async () => print(await yard.queue().resume(), settingsView));

  queue
    .command('set')
    .description("change the queue's settings, or with no option show them")
    .option('--at-once <n>', 'how many queued builds run at once (default: 2)')
    .option('--between <from-to>', 'when builds may start, such as 22:00-06:00, or "any" (default: any)')
    .action(async (changes: QueueChanges) => print(await yard.queue().set(changes), settingsView));
}
