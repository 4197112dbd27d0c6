import type { CardStatus, TaskStatus } from '../../../workflows/schemas/status.js';
import type { AdfSection } from './adf.js';
import { gist, type JiraWriter, OURS, type Wanted } from './board.js';
import { areaOf, type BuildProgress, epicStage, priorityOf, taskStage } from './rules.js';

/** The build as an epic, and each task as an issue in it. */
export async function syncEpic(board: JiraWriter): Promise<void> {
  const { sync, api } = board;
  const { status, tracking, state } = sync;
  const ticket = tracking.jira?.ticket;
  const epic = ticket?.kind === 'epic' ? ticket.key : await board.issue('epic', () => epicIssue(board));
  if (!state.epic) {
    await sync.save({ epic: { key: epic, url: await api.urlOf(epic) } });
    await sync.note(`The build is ${epic} in Jira.`);
  }
  if (ticket && ticket.key !== epic) await board.link('relates', epic, ticket.key);

  const { pullRequest: pull, carried } = state;
  const standing = { ...status, pullRequest: pull, carried, byPull: tracking.github !== undefined };
  for (const task of inOrder(status.tasks)) await board.apart(() => syncTask(board, epic, task, standing));
  for (const card of status.cards.filter(({ task }) => !task && ['waiting', 'stale'].includes(status.state)))
    await board.apart(() => board.comment(ticket?.key ?? epic, `card ${card.id}`, blockedBy(card, status.id)));

  const stage = epicStage(standing);
  const isClear = stage !== 'done' || (await closeLeftovers(board, epic));
  for (const key of new Set([epic, ticket?.key ?? epic]))
    await board.apart(async () => {
      if (pull)
        await sync.onChange(`pull/${key}`, pull.url, () =>
          api.linkToPage(key, pull.url, `Pull request ${pull.number}`),
        );
      await board.move(key, key === epic && !isClear ? 'inProgress' : stage);
    });
}

function epicIssue({ sync: { tracking, status } }: JiraWriter): Wanted {
  return {
    identity: tracking.work,
    type: 'epic',
    summary: tracking.title,
    labels: [],
    description: [
      ['Objective', status.goal],
      ['Source', tracking.ticket?.url],
      ['Build', status.id],
    ],
  };
}

/** Each task after those that it depends on, so that its description can name their keys. */
function inOrder(tasks: TaskStatus[]): TaskStatus[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const ordered = new Set<TaskStatus>();
  const add = (task: TaskStatus | undefined) => {
    if (!task || ordered.has(task)) return;
    for (const id of task.dependsOn ?? []) add(byId.get(id));
    ordered.add(task);
  };
  tasks.forEach(add);
  return [...ordered];
}

export const placeOf = (task: string): string => `task/${task}`;

const keysOf = (board: JiraWriter) => board.sync.status.tasks.map(({ id }) => board.keyOf(placeOf(id)));

async function taskIssue(board: JiraWriter, epic: string, { id, title, dependsOn = [] }: TaskStatus): Promise<Wanted> {
  const { build, status, tracking } = board.sync;
  const outline = await build.ledger.content.get(build.id, 'outline', `outline/${id}`);
  const spec = outline && (await build.read('spec', outline.spec));
  const work = { title, files: outline?.files ?? [], risk: outline?.risk ?? [] };
  const { area, domain } = areaOf(work);
  const taken = [...keysOf(board), epic, tracking.jira?.ticket?.key];
  const needed = status.tasks.filter((task) => dependsOn.includes(task.id));
  return {
    identity: `${tracking.work} ${id} ${title}`,
    type: 'task',
    summary: `[${area}] ${gist(title)}`,
    labels: [domain],
    parent: epic,
    priority: priorityOf(
      work,
      status.tasks.some((task) => task.dependsOn?.includes(id)),
    ),
    description: [
      ['Objective', spec?.brief ?? title],
      ['Files', work.files],
      ['Acceptance criteria', spec?.acceptance],
      [
        'Dependencies',
        needed.length > 0
          ? needed.map((task) => `${board.keyOf(placeOf(task.id)) ?? task.id}: ${task.title}`)
          : 'None.',
      ],
    ],
    // An issue in another epic is other people's work, however like it sounds.
    accepts: ({ key, parent }) => !taken.includes(key) && (parent?.key ?? epic) === epic,
  };
}

const blockedBy = ({ id, kind, question, options }: CardStatus, build: string): AdfSection[] => [
  ['', `Blocked (${kind}): ${question}`],
  ['Options', options.map((option) => `${option.id}: ${option.label}`)],
  ['', `To answer: nightyard answer ${build} ${id} OPTION`],
];

async function syncTask(board: JiraWriter, epic: string, task: TaskStatus, standing: BuildProgress): Promise<void> {
  const { sync, api } = board;
  const place = placeOf(task.id);
  const key = await board.issue(place, () => taskIssue(board, epic, task));
  if (board.wasFound(place)) {
    await board.comment(key, `task ${task.id}`, [
      ['', `The build ${sync.build.id} takes this up, as its task ${task.id}.`],
    ]);
    await board.apart(() =>
      sync.onChange(`parent/${key}`, epic, () => api.edit(key, { fields: { parent: { key: epic } } })),
    );
  }
  for (const blocker of (task.dependsOn ?? []).map((id) => board.keyOf(placeOf(id))))
    if (blocker) await board.link('blocks', blocker, key);

  // Closed cards count too, so that one that came and went during an outage is still told of.
  for (const card of await cardsOf(board, task))
    await board.comment(key, `card ${card.id}`, blockedBy(card, sync.build.id));
  if (task.step && ['skipped', 'cancelled'].includes(task.state))
    await board.comment(key, task.state, [['', `This was ${task.state}: ${task.step}.`]]);
  // An issue that was there already stays where it is until work on it begins.
  const isUntouched = task.state === 'pending' && board.wasFound(place);
  if (!isUntouched) await board.move(key, taskStage(task, standing));
}

/** A card may hold up several tasks, and then names none. */
const cardsOf = async ({ sync }: JiraWriter, { id, state, step }: TaskStatus): Promise<CardStatus[]> =>
  (await sync.cards()).filter((card) => card.task === id || (state === 'waiting' && step === `card ${card.id}`));

/** The work is complete, so what earlier builds of it filed is too. Returns whether nothing else in the epic is open. */
async function closeLeftovers(board: JiraWriter, epic: string): Promise<boolean> {
  const { api, sync } = board;
  const own = keysOf(board);
  const open = (await api.search(`parent = "${epic}"`)).filter((each) => !api.isDone(each) && !own.includes(each.key));
  const leftovers = open.filter(({ labels }) => labels.includes(OURS));
  for (const { key } of leftovers)
    await board.apart(async () => {
      await board.comment(key, 'completed', [
        ['', `The build ${sync.build.id} has completed the work that this was part of.`],
      ]);
      await board.move(key, 'done');
    });
  if (open.length > leftovers.length) await sync.note(`${epic} stays open, since it holds other people's open issues.`);
  return open.length === leftovers.length;
}
