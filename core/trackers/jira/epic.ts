import { summarize } from '../../../workflows/rules/proof.js';
import type { CardStatus, TaskStatus } from '../../../workflows/schemas/status.js';
import type { AdfSection } from './adf.js';
import { proofSections } from './proof.js';
import { areaOf, priorityOf } from './rules.js';
import { type BuildProgress, epicStage, taskStage } from './stages.js';
import { type JiraWriter, OWN_LABEL, type WantedIssue, withoutArea } from './writer.js';

/** Shows the build as an epic, and each task as an issue in it. */
export async function syncEpic(writer: JiraWriter): Promise<void> {
  const { sync, api } = writer;
  const { status, tracking, state } = sync;
  const ticket = tracking.jira?.ticket;
  const epic = ticket?.kind === 'epic' ? ticket.key : await writer.issue('epic', () => epicIssue(writer));
  if (!state.epic) {
    await sync.save({ epic: { key: epic, url: await api.urlOf(epic) } });
    await sync.note(`The build is ${epic} in Jira.`);
  }
  if (ticket && ticket.key !== epic) await writer.link('relates', epic, ticket.key);

  const { pullRequest: pull, carried } = state;
  const progress = { ...status, pullRequest: pull, carried, byPull: tracking.github !== undefined };
  for (const task of inOrder(status.tasks)) await writer.isolate(() => syncTask(writer, epic, task, progress));
  const comment = (subject: string, body: AdfSection[]) =>
    writer.isolate(() => writer.comment(ticket?.key ?? epic, subject, body));
  for (const card of status.cards.filter(({ task }) => !task && ['waiting', 'stale'].includes(status.state)))
    await comment(`card ${card.id}`, [['', status.proof && summarize(status.proof)], ...blockedBy(card, status.id)]);
  if (status.proof && status.state === 'done') await comment('proof', proofSections(status));

  const stage = epicStage(progress);
  const isClear = stage !== 'done' || (await closeLeftovers(writer, epic));
  for (const key of new Set([epic, ticket?.key ?? epic]))
    await writer.isolate(async () => {
      if (pull)
        await sync.onChange(`pull/${key}`, pull.url, () =>
          api.linkToPage(key, pull.url, `Pull request ${pull.number}`),
        );
      await writer.move(key, key === epic && !isClear ? 'inProgress' : stage);
    });
}

function epicIssue({ sync: { tracking, status } }: JiraWriter): WantedIssue {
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

/** Puts each task after those that it depends on, so that its description can name their keys. */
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

async function taskIssue(
  writer: JiraWriter,
  epic: string,
  { id, title, dependsOn = [] }: TaskStatus,
): Promise<WantedIssue> {
  const { build, status, tracking } = writer.sync;
  const outline = await build.ledger.content.get(build.id, 'outline', `outline/${id}`);
  const spec = outline && (await build.read('spec', outline.spec));
  const work = { title, files: outline?.files ?? [], risk: outline?.risk ?? [] };
  const { area, domain } = areaOf(work);
  const taken = [...writer.taskKeys(), epic, tracking.jira?.ticket?.key];
  const needed = status.tasks
    .filter((task) => dependsOn.includes(task.id))
    .map((task) => `${writer.taskKey(task.id) ?? task.id}: ${task.title}`);
  const isAwaited = status.tasks.some((task) => task.dependsOn?.includes(id));
  return {
    identity: `${tracking.work} ${id} ${title}`,
    type: 'task',
    summary: `[${area}] ${withoutArea(title)}`,
    labels: [domain],
    parent: epic,
    priority: priorityOf(work, isAwaited),
    description: [
      ['Objective', spec?.brief ?? title],
      ['Files', work.files],
      ['Acceptance criteria', spec?.acceptance],
      ['Dependencies', needed.length > 0 ? needed : 'None.'],
    ],
    // An issue in another epic is other people's work, however similar its summary is.
    accepts: ({ key, parent }) => !taken.includes(key) && (parent?.key ?? epic) === epic,
  };
}

const blockedBy = ({ id, kind, question, options }: CardStatus, build: string): AdfSection[] => [
  ['', `Blocked (${kind}): ${question}`],
  ['Options', options.map((option) => `${option.id}: ${option.label}`)],
  ['', `To answer: nightyard answer ${build} ${id} OPTION`],
];

async function syncTask(writer: JiraWriter, epic: string, task: TaskStatus, progress: BuildProgress): Promise<void> {
  const { sync, api } = writer;
  const place = `task/${task.id}`;
  const key = await writer.issue(place, () => taskIssue(writer, epic, task));
  if (writer.existedBefore(place)) {
    const text = `The build ${sync.build.id} is working on this issue as its task ${task.id}.`;
    await writer.comment(key, `task ${task.id}`, text);
    await writer.isolate(() => sync.onChange(`parent/${key}`, epic, () => api.setParent(key, epic)));
  }
  for (const blocker of (task.dependsOn ?? []).map((id) => writer.taskKey(id)))
    if (blocker) await writer.link('blocks', blocker, key);

  // Closed cards count too, so that one that came and went during an outage still gets its comment.
  for (const card of await cardsOf(writer, task))
    await writer.comment(key, `card ${card.id}`, blockedBy(card, sync.build.id));
  if (task.step && ['skipped', 'cancelled'].includes(task.state))
    await writer.comment(key, task.state, `This was ${task.state}: ${task.step}.`);
  // An issue that was there already stays where it is until work on it begins.
  const isUntouched = task.state === 'pending' && writer.existedBefore(place);
  if (!isUntouched) await writer.move(key, taskStage(task, progress));
}

/** A card may hold up several tasks, and then names none. */
const cardsOf = async ({ sync }: JiraWriter, { id, state, step }: TaskStatus): Promise<CardStatus[]> =>
  (await sync.cards()).filter((card) => card.task === id || (state === 'waiting' && step === `card ${card.id}`));

/** Closes the issues that earlier builds of this finished work left open. Returns whether no other issue is open. */
async function closeLeftovers(writer: JiraWriter, epic: string): Promise<boolean> {
  const { api, sync } = writer;
  const own = writer.taskKeys();
  const open = (await api.search(`parent = "${epic}"`)).filter((each) => !api.isDone(each) && !own.includes(each.key));
  const leftovers = open.filter(({ labels }) => labels.includes(OWN_LABEL));
  for (const { key } of leftovers)
    await writer.isolate(async () => {
      await writer.comment(
        key,
        'completed',
        `The build ${sync.build.id} has completed the work that this was part of.`,
      );
      await writer.move(key, 'done');
    });
  if (open.length > leftovers.length) await sync.note(`${epic} stays open, since it holds other people's open issues.`);
  return open.length === leftovers.length;
}
