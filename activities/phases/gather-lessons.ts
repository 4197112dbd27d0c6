import type { BuildContext } from '../../core/context/build-context.js';
import { openItems } from '../../core/learning/items.js';
import { saveLesson } from '../../core/learning/lessons.js';
import { saysTheOpposite } from '../../core/learning/likeness.js';
import { readVerdicts } from '../../core/learning/proposals.js';
import type { Documents } from '../../core/ledger/documents.js';
import { legacyRevisit } from '../../core/ledger/legacy.js';
import { firstSentences } from '../../core/system/text.js';
import { MAX_LESSON } from '../../workflows/schemas/learning.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';
import { describeReview } from '../task/reviews.js';

const MAX_INCIDENTS = 30;
const MAX_INCIDENT = 1500;

async function collectIncidents({ ledger, id: build }: BuildContext): Promise<Documents['mishaps']> {
  const entry = (kind: 'review' | 'dispute' | 'note', task: string | undefined, text: string) => ({
    source: { kind, build, task },
    text: firstSentences(text, MAX_INCIDENT),
  });
  const tasks = await ledger.builds.tasks(build);
  const reviews = await ledger.evidence.reviews(build);
  const candidates = (await ledger.content.all(build, 'candidate')).map(({ body }) => body);
  // A FAIL of the very commit that landed was overturned, not fixed.
  const fixed = tasks
    .filter(({ state }) => state === 'landed')
    .flatMap(({ id, title }) => {
      const own = reviews.filter(({ task }) => task === id);
      const fails = own.filter(({ verdict, commit }) => verdict === 'fail' && commit !== own.at(-1)?.commit);
      const fix = candidates.findLast(({ task }) => task === id)?.summary;
      const said = [...new Set(fails.map(describeReview))].join('\n');
      const text = `"${title}" failed its review:\n${firstSentences(said, 1000)}\nIts last report: ${fix}`;
      return said ? entry('review', id, text) : [];
    });
  const disputes = (await ledger.evidence.disputes(build)).map(({ task, implementer, panel }) => {
    const result = `A dispute, which left the task ${tasks.find(({ id }) => id === task)?.state}.`;
    return entry(
      'dispute',
      task,
      `${result} The panel: ${firstSentences(panel, 800)}\nThe implementer: ${implementer}`,
    );
  });
  const notes = (await ledger.builds.cards(build)).flatMap(({ task, question, answer }) =>
    answer?.note
      ? entry('note', task, `The user wrote: ${answer.note}\nThey had been asked: ${firstSentences(question, 400)}`)
      : [],
  );
  const steers = await ledger.content.events(build, { kind: 'steer' });
  const steering = steers.map(({ text }) => entry('note', undefined, `The user steered the build: ${text}`));
  return [...notes, ...steering, ...disputes, ...fixed].slice(0, MAX_INCIDENTS);
}

/** A triggered revisit condition is a pitfall as it stands, and needs no model. */
async function savePitfalls(build: BuildContext): Promise<void> {
  const { ledger, id, repository } = build;
  for (const { body } of await ledger.content.all(id, 'finding')) {
    const decision = body.related_decision_id;
    const revisit = body.revisit ?? legacyRevisit(body);
    if (!decision || !revisit) continue;
    const row = (await ledger.decisions.records(id)).find(({ record }) => record.decision_id === decision)?.record;
    const text = `On "${row?.decision}", "${row?.chosen_approach}" did not hold (${decision} of the build ${id}): ${revisit}`;
    const source = { kind: 'revisit', build: id, decision } as const;
    const key = `${id}/${decision}`;
    const lesson = { text: truncate(text, MAX_LESSON), tool: null, paths: [], source };
    await saveLesson(ledger, repository.location, key, { ...lesson, category: 'pitfall', severity: 'high' });
  }
}

/** Closes the item that the build was for, or archives the lessons that it has merged. */
async function finishPurpose(build: BuildContext, tip: string): Promise<void> {
  const { ledger, repository } = build;
  const purpose = await build.latest('errand');
  if (purpose?.kind === 'item') {
    const item = (await openItems(ledger, repository.location)).find(({ id }) => id === purpose.item);
    if (item?.proposal) {
      const verdicts = purpose.ofItself ? await readVerdicts(ledger, build.id) : undefined;
      const builds = [...new Set([...item.proposal.builds, build.id])];
      const proposal = { ...item.proposal, state: 'applied' as const, builds, verdicts };
      await ledger.items.update(repository.location, { ...item, proposal });
    }
    if (item) await ledger.items.close(repository.location, item, `Built by ${build.id}.`, build.id);
  }
  if (purpose?.kind === 'lessons') await archiveMerged(build, tip, purpose.targets);
}

/** Archives the merged lessons, those that the merge left out as untrue or unclear, and those that contradict a new rule. */
async function archiveMerged(build: BuildContext, tip: string, targets: Record<string, string>): Promise<void> {
  const { ledger, clone, repository } = build;
  const lessons = await ledger.lessons.list(repository.location);
  const others = lessons.filter(({ id, archived, global }) => !targets[id] && !archived && !global);
  for (const { id, text } of lessons) {
    const target = targets[id];
    if (!target) continue;
    const isRule = new RegExp(`\\b${id}\\b`).test((await clone.read(tip, target)) ?? '');
    await ledger.lessons.archive(id, isRule ? target : null);
    for (const rival of others)
      if (isRule && saysTheOpposite(text, rival.text)) await ledger.lessons.archive(rival.id, null);
  }
}

export const gatherLessons: Activity<'gatherLessons'> = async (build, { tip, delivered }) => {
  if (delivered) await finishPurpose(build, tip);
  await savePitfalls(build);
  const incidents = await collectIncidents(build);
  return incidents.length > 0 ? build.write('mishaps', 'mishaps', incidents) : null;
};
