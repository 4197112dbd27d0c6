import { wasStopped } from '../../worker/stack/control.js';
import { buildLink } from '../../worker/stack/dashboard.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import { type CardStatus, InputError, type Nightyard, NoReplyError, type Status } from '../index.js';
import { cardView, diffView } from './card-views.js';
import { CommandReports } from './command-views.js';
import { COMMAND, canAsk, format, isOnTerminal, print, printProgress, sayIfSlow } from './output.js';
import { concernsView } from './proof-views.js';
import { board, eventLine, linkLines, summary, waitingLine } from './views.js';

const DETACHED = 130;

/** What the board shows by itself, and so needs no line above it. */
const ON_THE_BOARD = ['phase', 'task-started', 'task-landed', 'plan', 'intake', 'verified'];
/** What is shown as a card or as the summary. */
const SHOWN_IN_FULL = ['card', 'ended'];

const exitCodeOf = ({ state }: Status): number =>
  state === 'done' ? 0 : state === 'stale' ? 3 : hasEnded(state) ? 1 : DETACHED;

/** The link to a build's page. Whoever has its token can spend money, so that is kept out of files and logs. */
export const linkToPrint = ({ installation }: Nightyard, id: string): string | undefined =>
  buildLink(installation, id, { withToken: isOnTerminal });

/** Shows a build until it ends, goes stale or the person presses Ctrl-C, and prints its status. Returns the exit code. */
export async function follow(yard: Nightyard, id: string, { attached }: { attached: boolean }): Promise<number> {
  const live = process.stderr.isTTY ? (await import('log-update')).createLogUpdate(process.stderr) : undefined;
  const line = (text: string) => (live ? live.persist(text) : process.stderr.write(`${text}\n`));
  const detach = new AbortController();
  const onInterrupt = () => detach.abort();
  process.once('SIGINT', onInterrupt);

  const shownCards = new Set<string>();
  const reports = new CommandReports();
  let last: Status | undefined;
  let dashboard: string | undefined;
  for await (const { status, events } of yard.watch(id, detach.signal)) {
    const isFirst = !last;
    dashboard ??= linkToPrint(yard, id);
    if (!live && isFirst && !hasEnded(status.state)) for (const link of linkLines(status, dashboard)) line(link);
    if (!live && status.waitingFor && status.waitingFor !== last?.waitingFor) printProgress(waitingLine(status));
    last = status;
    const hidden = [...SHOWN_IN_FULL, ...(live ? ON_THE_BOARD : [])];
    for (const event of isFirst && attached && live ? [] : events)
      if (!hidden.includes(event.kind)) line(eventLine(event));
    if (!live) for (const text of reports.linesFor(status.commands)) line(eventLine({ at: new Date(), text }));

    // A person who attaches to a stale build is asked. If the build goes stale while we follow it, the command ends.
    const mayAsk = canAsk() && (status.state !== 'stale' || (isFirst && attached));
    let answered = false;
    for (const card of status.cards.filter((each) => !shownCards.has(each.id))) {
      shownCards.add(card.id);
      live?.clear();
      const context = [board(status, { brief: true, dashboard }), concernsView(status)].filter(Boolean);
      if (mayAsk) process.stderr.write(`\x07${context.join('\n\n')}\n`);
      const outcome = mayAsk ? await askInPlace(yard, status, card) : 'left';
      if (outcome === 'interrupted') detach.abort();
      if (outcome === 'left' && status.state !== 'stale') line(cardView(id, card));
      answered ||= outcome === 'closed';
      if (detach.signal.aborted) break;
    }
    if (status.state === 'stale' && !answered) break;
    // log-update 7 redraws only the lines that differ, and garbles the board when lines come or go in its middle.
    live?.clear();
    if (!hasEnded(status.state)) live?.(board(status, { brief: true, dashboard }));
  }
  live?.clear();
  live?.done();
  process.off('SIGINT', onInterrupt);

  const isStopped = wasStopped(yard.installation);
  const seen = !last || (detach.signal.aborted && !isStopped) ? await yard.status(id) : last;
  const status = isStopped || detach.signal.aborted ? seen : await yard.caughtUp(seen);
  if (exitCodeOf(status) === DETACHED)
    printProgress(`Detached. The build keeps running. Follow it with: ${COMMAND} watch ${id}`);
  const checks = format.json || isStopped ? [] : await yard.checks(id);
  const merge = format.json || isStopped ? null : await yard.mergeCommand(id);
  print(status, () => `\n${summary(status, checks, merge, dashboard)}`);
  return exitCodeOf(status);
}

/** Asks until the card is answered, here or elsewhere, or the person puts it off. */
async function askInPlace(
  yard: Nightyard,
  { id, state }: Status,
  card: CardStatus,
): Promise<'closed' | 'left' | 'interrupted'> {
  const { askCard, DIFF, LATER, showCard } = await import('./ask.js');
  const stopAsking = new AbortController();
  let isClosed = false;
  const watching = (async () => {
    for await (const { status } of yard.watch(id, stopAsking.signal)) {
      isClosed = !status.cards.some((each) => each.id === card.id);
      if (isClosed || (status.state === 'stale' && state !== 'stale')) break;
    }
  })().finally(() => stopAsking.abort());
  watching.catch(() => {});
  try {
    showCard(card);
    for (let draft: string | undefined; ; ) {
      const answer = await askCard(card, stopAsking.signal, draft);
      if (!answer && isClosed)
        printProgress(
          `Card ${card.id} has been answered elsewhere or withdrawn, so nothing was sent from here. To pass a note on, use \`${COMMAND} steer ${id} TEXT\`, or \`${COMMAND} run --from ${id}\` if the build has ended.`,
        );
      if (!answer) return isClosed ? 'closed' : stopAsking.signal.aborted ? 'left' : 'interrupted';
      const { option, ...options } = answer;
      if (option === LATER) return 'left';
      draft = options.note ?? draft;
      try {
        if (option === DIFF) {
          process.stderr.write(`\n${diffView(id, await yard.diff(id))}\n`);
          continue;
        }
        await sayIfSlow('Sending…', yard.answer(id, card.id, option, options));
        return 'closed';
      } catch (error) {
        if (!(error instanceof InputError || error instanceof NoReplyError)) throw error;
        printProgress(error.message);
      }
    }
  } finally {
    stopAsking.abort();
    await watching;
  }
}
