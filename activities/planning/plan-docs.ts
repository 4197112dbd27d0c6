import type { BuildContext } from '../../core/context/build-context.js';
import { withFiles } from '../../core/git/compose.js';
import { asLines, parseLog } from '../../core/learning/decision-log.js';
import type { TaskSpec } from '../../core/ledger/documents.js';
import { DECISIONS, INDEXED, placeOf, REFS, SPRINT } from '../../core/plans/names.js';
import { describeFault, indexDocuments, renderIndex } from '../../core/plans/refs.js';
import { describeFixed, describeReference, describeSource } from '../../core/plans/tasks.js';
import { orNull } from '../../core/system/errors.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';
import { readPlanDoc } from './design.js';

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

function renderTask({ id, title, files, dependsOn }: TaskSummary, spec: TaskSpec): string {
  const list = (label: string, items: string[] = []) =>
    items.length > 0 ? `${label}:\n\n${items.map((item) => `- ${oneLine(item)}`).join('\n')}` : '';
  const code = (items: string[] = []) => items.map((item) => `\`${item}\``).join(', ');
  const facts = {
    Features: code(spec.features),
    Endpoints: code(spec.endpoints),
    Files: code(files),
    After: dependsOn.join(', '),
  };
  return [
    `## Task ${id}`,
    `Goal: ${title}`,
    Object.entries(facts)
      .flatMap(([name, value]) => (value ? `- ${name}: ${value}` : []))
      .join('\n'),
    // As a quotation, no heading or open fence in it can disturb the document.
    spec.brief.trim().replace(/^/gm, '> ').replace(/ +$/gm, ''),
    list('Done when', spec.acceptance),
    list('Requirements', spec.quotes?.map(describeSource)),
    list('Fixed points', spec.fixed?.map(describeFixed)),
    list('Read', spec.refs?.map(describeReference)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

async function renderSprint(build: BuildContext, plans: Ref[]): Promise<string> {
  const parts = ['# Sprint tasks', 'Rendered from the plan. Editing this file does not change a build.'];
  for (const plan of plans)
    for (const task of await build.read('plan', plan))
      parts.push(renderTask(task, await build.read('spec', task.spec)));
  return `${parts.join('\n\n')}\n`;
}

/** Appends the records that the decision log's file lacks. Its existing lines stay, even malformed ones. */
async function extendLog(build: BuildContext, text: string): Promise<string> {
  const keyOf = ({ decision_id, timestamp, status }: { decision_id: string; timestamp: string; status: string }) =>
    `${decision_id} ${timestamp} ${status}`;
  if (/[\0\ufffd]/.test(text)) {
    await build.log('decisions/encoding', {
      kind: 'warning',
      text: `${DECISIONS} is not UTF-8, so it is left as it is. \`nightyard export\` has this build's decisions.`,
    });
    return text;
  }
  const known = new Set(parseLog(text).records.map(keyOf));
  const log = await build.ledger.decisions.records(build.id);
  const added = asLines(log.filter(({ origin, record }) => origin !== 'repository' && !known.has(keyOf(record))));
  return added ? text.replace(/(?<=[^\n])$/, '\n') + added : text;
}

const anchorsOf = (index: string) => orNull(() => JSON.stringify(JSON.parse(index).anchors));

export const draftPlanDocs: Activity<'draftPapers'> = async (build, { step, tip, title, ...input }) => {
  const { clone, repository } = build;
  const before: Record<string, string> = {};
  for (const name of [...INDEXED, REFS, DECISIONS]) before[name] = await readPlanDoc(build, tip, name);
  const after = { ...before };
  for (const ref of input.papers) Object.assign(after, await build.read('papers', ref));
  if (input.plans.length > 0) after[SPRINT] = await renderSprint(build, input.plans);
  after[DECISIONS] = await extendLog(build, before[DECISIONS] ?? '');

  const present = INDEXED.filter((name) => after[name]);
  const { index, faults } = indexDocuments(
    Object.fromEntries(present.map((name) => [clone.toRoot(placeOf(repository, name)), after[name] ?? ''])),
  );
  // Agents had to fix the faults in their own documents, so any that remain are in a document of the user's.
  for (const fault of faults.map(describeFault)) await build.log(`refs/${fault}`, { kind: 'warning', text: fault });
  if (present.length > 0 && anchorsOf(before[REFS] ?? '') !== JSON.stringify(index.anchors))
    after[REFS] = renderIndex(index);

  const changed = Object.entries(after).filter(([name, text]) => text !== before[name]);
  if (changed.length === 0) return null;
  const contents = Object.fromEntries(changed.map(([name, text]) => [placeOf(repository, name), text]));
  const files = Object.keys(contents);
  const summary = `These are the plan documents of the build ${build.id}: ${changed.map(([name]) => name).join(', ')}.`;
  const tree = await withFiles(clone, tip, contents);
  await build.placement.shareTree(clone, tip, tree);
  const report = { status: 'completed' as const, summary, files, commitSubject: title };
  return {
    title,
    files,
    spec: await build.write('spec', `${step}/spec`, {
      brief: `${summary} They are written already, and are in your workspace. Make the repository's hooks and checks accept them, by formatting them or exempting them. Change nothing that they say.`,
      acceptance: ['The documents pass the checks, and no check is weakened for any other file.'],
      hasStockCriteria: true,
    }),
    seed: { tree, report: await build.write('report', `${step}/report`, report) },
  };
};
