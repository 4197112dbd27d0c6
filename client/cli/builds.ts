import type { Command } from 'commander';
import { shownState } from '../../workflows/rules/heading.js';
import { judgeSteering } from '../../workflows/rules/steering.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { type AnswerOptions, InputError, type Nightyard, type StartOptions, type Status } from '../index.js';
import { readText } from '../input/text.js';
import { NotConfigured } from '../settings/models.js';
import { MAX_GOAL_BYTES } from '../start/names.js';
import { LISTED_GOAL_LENGTH } from '../status.js';
import { cardView } from './card-views.js';
import { follow, linkToPrint } from './follow.js';
import { COMMAND, canAsk, format, oneLine, print, printHint, printProgress, safe, sayIfSlow } from './output.js';
import { board, listView, logView, summary } from './views.js';

export type Flags<Options> = Omit<Options, 'checks'> & { check?: string[]; detach?: boolean };

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

/** The options that say how a repository is set up and checked. */
export const withCommandOptions = (command: Command) =>
  command
    .option('--check <cmd>', 'a command that must pass; replaces the detected checks (repeatable)', collect)
    .option('--setup <cmd>', 'the command that prepares a new workspace; replaces the detected one')
    .option('--allow <what>', 'let commands use a file, a variable, a host or localhost:PORT (repeatable)', collect);

const withFixOptions = (command: Command) =>
  withCommandOptions(command)
    .option('--model <name>', 'use this model for all tiers')
    .option('--price <in,out>', "the model's price in dollars per million tokens, or 0 if it is free");

/** The options of any command that starts a build. */
export const withBuildOptions = (command: Command) =>
  withFixOptions(command)
    .option('--base <ref>', 'the commit to start from (default: HEAD)')
    .option('--id <id>', "the build's id; if that build exists, attach to it")
    .option('--profile <name>', 'supervised ($2, you approve the result), bounded ($10) or autonomous')
    .option('--budget <usd>', "the most that the build may spend (default: the profile's cap)")
    .option('--timeout <duration>', 'how long a card waits for an answer, such as 90s or 2h; 0 for CI (default: 24h)')
    .option('--parallel <n>', 'how many tasks may run at once (default: 4)')
    .option('--agent <name>', 'the implementer: claude, codex, or one of "agents" in config.json (default: nightyard)')
    .option('--unattended', 'review more strictly, retry more, and make assumptions instead of asking small questions')
    .option('--deliver <how>', 'branch, merge or pr (default: branch; merge for a new project)')
    .option('--follow', "with --deliver pr: answer the pull request's failing checks, reviews and conflicts")
    .option('--no-follow', 'leave the pull request alone once it is open')
    .option('--sandbox <mode>', 'auto or none')
    .option('--lfs <mode>', 'pointers: work without the content of files in Git LFS')
    .option('--detach', 'return as soon as the build has started');

export type RunFlags = Flags<StartOptions> & { file?: string };

/** The argument and all the options of `run`. */
export const withGoalOptions = (command: Command) =>
  withBuildOptions(
    command
      .argument('[goal]', 'what to build, in quotes')
      .option('--repo <path|url>', 'the repository; an empty or missing folder starts a new project (default: here)')
      .option('--from <build>', "continue from that build's last commit, with its settings")
      .option('--file <file>', 'read the goal from a text file, or - for stdin')
      .option('--issue <url|key>', 'take the goal from a GitHub issue or a Jira ticket')
      .option('--task <id>', 'build an open item, as `tasks` lists them')
      .option('--plan <file>', 'build the tasks in this JSON or YAML file, and skip intake and planning')
      .option('--context <path>', 'a text file, or a folder of them, for the agents to read (repeatable)', collect)
      .option('--pipeline <name>', 'auto, quick (skip research and design) or full (always do them)')
      .option('--overwrite-plans', 'let a large build change the existing documents in docs/plans'),
  ).option('--save-allow', "keep each --allow for this repository's later builds");

export async function readRunFlags(goal: string | undefined, flags: RunFlags): Promise<StartOptions> {
  const { file, detach: _, check: checks, ...rest } = flags;
  if (file !== undefined && goal !== undefined)
    throw new InputError('The goal is given twice, as an argument and with --file. Keep one.');
  return { ...rest, checks, goal: file === undefined ? goal : await readText(file, MAX_GOAL_BYTES) };
}

/** If no provider is set up, asks for one on a terminal, and then does the work again. */
export const askingForProvider = <T>(yard: Nightyard, work: () => Promise<T>): Promise<T> =>
  work().catch(async (error: unknown) => {
    if (!(error instanceof NotConfigured && canAsk())) throw error;
    const { askProvider } = await import('./ask.js');
    if (!(await askProvider(yard.installation))) throw error;
    return work();
  });

/** Follows a build that has been started, or with `detach` only says so. */
export async function showStarted(
  yard: Nightyard,
  { id, attached = false }: { id: string; attached?: boolean },
  detach = false,
): Promise<void> {
  if (attached) printProgress(`Attached to the build ${id}.`);
  const dashboard = linkToPrint(yard, id);
  if (detach)
    print(await yard.status(id), (status) => `${board(status, { dashboard })}\nFollow it with: ${COMMAND} watch ${id}`);
  else process.exitCode = await follow(yard, id, { attached });
}

/** The commands that start, steer and show builds. */
export function addBuildCommands(program: Command, yard: Nightyard): void {
  async function control(id: string, act: Promise<void>, done: (status: Status) => string): Promise<void> {
    await sayIfSlow('Sending…', act);
    print(await yard.status(id), (status) => `${done(status)} The build ${id} is ${shownState(status)}.`.trim());
  }

  withGoalOptions(program.command('run').description('start a build and follow it; Ctrl-C detaches')).action(
    async (goal: string | undefined, flags: RunFlags) => {
      const options = await readRunFlags(goal, flags);
      await showStarted(yard, await askingForProvider(yard, () => yard.start(options)), flags.detach);
    },
  );

  program
    .command('demo')
    .description('build a bundled example with recorded model replies; needs no API key')
    .option('--sandbox <mode>', 'auto or none')
    .action(async (flags: Pick<StartOptions, 'sandbox'>) => {
      await showStarted(yard, await yard.demo(flags));
      printHint(`Only the model's replies were recorded. To start your own build: ${COMMAND} run "GOAL" --repo PATH`);
    });

  program
    .command('status [build]')
    .description('show one build, or list all')
    .action(async (id: string | undefined) => {
      if (id === undefined) print(await yard.list(format.json ? {} : { goalLength: LISTED_GOAL_LENGTH }), listView);
      else {
        const [status, checks] = [await yard.status(id), await yard.checks(id)];
        const merge = format.json ? null : await yard.mergeCommand(id);
        print(status, () => summary(status, checks, merge, linkToPrint(yard, id)));
      }
      for (const line of await yard.suggestions(id)) printHint(line);
    });

  program
    .command('watch <build>')
    .description('follow a build to its end')
    .action(async (id: string) => {
      await yard.status(id);
      process.exitCode = await follow(yard, id, { attached: true });
    });

  program
    .command('sync <build>')
    .description("update a build's pull request and Jira issues; exits with 1 if that fails")
    .action(async (id: string) => {
      const status = await yard.sync(id);
      print(status, () => summary(status, []));
      if (status.trackers?.problems.length) process.exitCode = 1;
    });

  program
    .command('cards')
    .description('show the open cards (questions for you) of all builds')
    .action(async () => {
      const cards = await yard.cards();
      print(cards, () => cards.map((card) => cardView(card.build, card)).join('\n\n') || 'No card is open.');
    });

  const answer = program
    .command('answer <build> <card> <option>')
    .description('answer a card')
    .option('--note <text>', 'your note, for an option that takes one')
    .option('--budget <usd>', 'the new cap, for the option "raise"');
  withFixOptions(answer).action(
    async (id: string, card: string, option: string, { check: checks, ...flags }: Flags<AnswerOptions>) => {
      const { options = [] } = (await yard.status(id)).cards.find((each) => each.id === card) ?? {};
      const dropped = oneLine(options.find((each) => each.id === option)?.confirm ?? '');
      await sayIfSlow('Sending…', yard.answer(id, card, option, { ...flags, checks }));
      // The build has yet to act on the answer, so its state would say little.
      print(await yard.status(id), () => `Answered. ${dropped}`.trim());
    },
  );

  program
    .command('steer <build> <text>')
    .description("give guidance for the agents' next turn")
    .action((id: string, text: string) =>
      control(id, yard.steer(id, text), (status) =>
        judgeSteering(status).notice ? '' : 'The agents will read it on their next turn.',
      ),
    );

  const addControl = (name: 'pause' | 'resume' | 'cancel', description: string) =>
    program
      .command(`${name} <build>`)
      .description(description)
      .action((id: string) => control(id, yard[name](id), () => ''));
  addControl('pause', 'let the current model calls finish, and start no new ones');
  addControl('resume', 'continue a paused build');
  addControl('cancel', 'end a build, and keep its branch');

  program
    .command('log <build> [task]')
    .description("print a build's events, setup, checks and transcripts, or one task's")
    .action(async (id: string, task: string | undefined) => print(await yard.log(id, task), logView));

  program
    .command('diff <build>')
    .description('print all the changes that a build has made')
    .action(async (id: string) => {
      const patch = await yard.patch(id);
      // Into a pipe or a file it goes unchanged, so that it still applies.
      if (format.json || process.stdout.isTTY) print({ id, diff: `${patch}` }, () => safe(`${patch}`));
      else process.stdout.write(patch);
    });

  program
    .command('report <build>')
    .description('print a report in Markdown')
    .action(async (id: string) => print({ id, report: await yard.report(id) }, ({ report }) => safe(report)));

  program
    .command('refs <dir>')
    .description("check a folder's plan documents, and index them in its refs.json")
    .action(async (folder: string) => {
      const { index, faults, file } = await yard.refs(folder);
      for (const { file_path, anchor, problem } of faults) printProgress(`${file_path}${anchor} ${problem}`);
      const text = () => (faults.length > 0 ? '' : `Wrote ${count(index.anchors.length, 'anchor')} to ${file}.`);
      print(faults.length > 0 ? { ...index, faults } : index, text);
      if (faults.length > 0) process.exitCode = 1;
    });

  program
    .command('export <build> <dir>')
    .description("write all of a build's records as files")
    .action(async (id: string, folder: string) => {
      const files = await yard.export(id, folder);
      print({ id, files }, () => `Wrote ${files.length} files to ${folder}.`);
    });
}
