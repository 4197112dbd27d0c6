import { normalizeQuestion } from '../../../workflows/rules/questions.js';
import { count, firstLine } from '../../../workflows/schemas/vocabulary.js';
import { unmetFindings } from '../../learning/items.js';
import { hash } from '../../system/hash.js';
import type { AdfSection } from './adf.js';
import { areaOf, readBug } from './rules.js';
import type { JiraWriter, WantedIssue } from './writer.js';

const UNKNOWN = 'Not reported.';

interface Finding extends Omit<WantedIssue, 'identity' | 'accepts'> {
  task?: string | undefined;
  blocks?: boolean;
}

/** Files the bugs that the build has seen, and the limits that it could not fix. Neither goes in its epic. */
export async function fileFindings(writer: JiraWriter): Promise<void> {
  for (const finding of [...(await readBugs(writer)), ...(await readKnownIssues(writer))])
    await writer.isolate(() => file(writer, finding));
}

async function file(writer: JiraWriter, { task, blocks, ...issue }: Finding): Promise<void> {
  const { sync } = writer;
  const identity = `${issue.type} ${normalizeQuestion(issue.summary)}`;
  const place = `finding/${hash(identity)}`;
  const own = writer.taskKeys();
  const isLimit = issue.labels.includes('known-issue');
  const accepts: WantedIssue['accepts'] = ({ key, labels }) =>
    !own.includes(key) && labels.includes('known-issue') === isLimit;
  const key = await writer.issue(place, () => ({ ...issue, identity, accepts }));
  if (writer.existedBefore(place))
    await writer.comment(key, 'seen again', [['', 'This was seen again.'], ...issue.description]);
  else await writer.move(key, blocks ? 'todo' : 'backlog');
  const seenIn = (task && writer.taskKey(task)) || sync.state.epic?.key;
  if (seenIn) await writer.link(blocks ? 'blocks' : 'relates', key, seenIn);
}

async function readBugs({ sync: { build } }: JiraWriter): Promise<Finding[]> {
  const { items, content } = build.ledger;
  const seen = await content.events(build.id, { kind: 'bug' });
  const bugs = seen.length > 0 ? await items.list(build.repository.location) : [];
  return bugs.flatMap(({ id, detail }): Finding[] => {
    const sighting = seen.find(({ key }) => key === `bug/${id}`);
    if (!sighting) return [];
    const { symptom, steps, files, errors, affectsUsers, blocks } = readBug(detail);
    const title = firstLine(symptom, 200);
    const { area, domain } = areaOf({ title, files: files?.split(/[\s,]+/) ?? [], risk: [] });
    const description: AdfSection[] = [
      ['Symptom', symptom],
      ['Steps', steps ?? UNKNOWN],
      ['Files', files ?? UNKNOWN],
      ['Errors', errors ?? UNKNOWN],
    ];
    const [summary, priority] = [`[${area}] ${title}`, affectsUsers ? 'High' : 'Medium'];
    return [{ type: 'bug', summary, labels: [domain], priority, description, blocks, task: sighting.task }];
  });
}

const knownIssue = (title: string, evidence: string, cause: string, options: string[]): Finding => ({
  type: 'task',
  summary: `[Known issue] ${title}`,
  labels: ['known-issue'],
  priority: 'Medium',
  description: [
    ['Evidence', evidence || UNKNOWN],
    ['Cause', cause],
    ['Options', [...options, 'Accept the limit, and close this.']],
  ],
});

/** Tasks that a person gave up on, and what was delivered although it failed verification. */
async function readKnownIssues({ sync }: JiraWriter): Promise<Finding[]> {
  const { build, status } = sync;
  const { id, ledger } = build;
  const limits: Finding[] = [];
  for (const { task: name, question, answer, kind } of await sync.cards()) {
    const task = status.tasks.find((each) => each.id === name);
    const isGivenUp = answer?.option === 'skip' || (answer?.option === 'cancel' && kind !== 'decision');
    if (!task || !isGivenUp) continue;
    const review = (await ledger.evidence.reviews(id, task.id)).findLast(({ verdict }) => verdict === 'fail');
    const evidence = [question, ...(review?.issues.map(({ description }) => description) ?? [])].join('\n');
    const cause = `It was given up on a ${kind} card of the build ${id}, after ${count(task.attempts, 'attempt')}. ${answer.note ?? ''}`;
    const options = ['Build it again with a clearer brief or a stronger model.', 'Do it by hand.'];
    limits.push({ ...knownIssue(task.title, evidence, cause, options), task: task.id });
  }
  if (status.state !== 'done' || status.verified !== false) return limits;
  const verification = await build.latest('verification');
  for (const { id: item, title, detail, files } of await unmetFindings(ledger, { build: id }, new Set([id]))) {
    const evidence = [detail, verification?.evidence, ...files].filter(Boolean).join('\n');
    const cause = `The build ${id} used up its rounds of fixes, or left this alone as part of skipped work, and was approved as it was.`;
    limits.push(knownIssue(title, evidence, cause, [`Try again: nightyard run --task ${item}`, 'Fix it by hand.']));
  }
  const [verdict] = await ledger.content.events(id, { kind: 'verified', last: 1 });
  for (const reading of verdict?.data.missedTargets ?? []) {
    const cause = `The rounds that the build ${id} spent on this quality target did not reach it.`;
    limits.push(
      knownIssue(firstLine(reading, 200), reading, cause, ['Run again with more qualityRounds.', 'Change the target.']),
    );
  }
  return limits;
}
