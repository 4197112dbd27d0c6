import type { z } from 'zod';
import { endpointName, endpointsOf, orderByEndpoints } from '../../../core/plans/endpoints.js';
import { ARCHITECTURE, INDEXED, placeOf, SPRINT, TARGETS, VISUAL } from '../../../core/plans/names.js';
import { anchorsIn } from '../../../core/plans/refs.js';
import { graphProblems } from '../../../workflows/rules/graph.js';
import type { Assignments } from '../../../workflows/schemas/agent.js';
import type { DesignedTask } from '../../../workflows/schemas/plan.js';
import type { designedPlan } from '../../../workflows/schemas/results.js';
import { readFeatures, readPlanDoc } from '../../planning/design.js';
import { cite, deadRefs } from '../../planning/sources.js';
import type { SubmitContext } from '../../runtime/submit-context.js';
import { attachmentPath } from '../parts.js';
import { briefAndArchitecture, findingsPart, planDocPart } from '../plan-docs.js';
import { tag, withIntro } from '../prompt.js';
import { type Briefing, rejectIfAny } from '../role.js';

// The planner of a large build.

const LATER =
  'These tasks exist already. Plan only what the findings and the changed documents still call for, under new ids; that may be nothing.';

export async function designParts(briefing: Briefing, { tip = '', findings = [], plans = [] }: Assignments['planner']) {
  const { build } = briefing;
  const refs: string[] = [];
  for (const name of INDEXED.filter((each) => each !== SPRINT)) {
    const anchors = anchorsIn(name, await readPlanDoc(build, tip, name)) ?? [];
    if (anchors.length > 0)
      refs.push(`${name}: ${anchors.map(({ anchor, start }) => `${anchor} (line ${start})`).join(', ')}`);
  }
  const tasks = plans.length > 0 ? await build.ledger.builds.tasks(build.id) : [];
  const earlier = tasks.map(({ id, state, title }) => `${id} (${state}): ${title}`);
  const documents = [await readPlanDoc(build, tip, TARGETS), await readPlanDoc(build, tip, VISUAL)];
  return [
    ...(await briefAndArchitecture(briefing, tip)),
    await planDocPart(briefing, 'documents', documents.join('\n').trim()),
    tag('references', refs),
    await findingsPart(briefing, findings),
    tag('earlier_tasks', withIntro(LATER, earlier)),
  ];
}

/** Checks a plan against the documents. Returns its tasks with corrected line numbers, ordered by the endpoints that they use. */
export async function checkDesigned(
  { tasks, alreadyBuilt }: z.output<typeof designedPlan>,
  context: SubmitContext<'planner'>,
) {
  const { build } = context;
  const { tip = '', plans = [] } = await context.assignment();
  const features = await readFeatures(build, tip);
  const endpoints = endpointsOf(await readPlanDoc(build, tip, ARCHITECTURE));
  const endpointNames = endpoints.map(({ name }) => name);
  const existing = (await build.ledger.builds.tasks(build.id)).map(({ id }) => id.toLowerCase());
  const faults: string[] = [];
  const checked: DesignedTask[] = [];
  for (const task of tasks) {
    const quotes = await cite(context, tip, task.quotes);
    const own = [
      ...quotes.faults,
      ...(await deadRefs(build, task.refs, (path) => build.clone.read(tip, path))),
      ...(await essentialFaults(task, context, tip)),
      ...task.features.filter((name) => !features.includes(name)).map((name) => `There is no feature "${name}".`),
      ...task.endpoints
        .filter((given) => !endpointNames.includes(endpointName(given)))
        .map((given) => `The architecture has no endpoint "${given}". It has: ${endpointNames.join(', ')}.`),
      ...(task.features.length > 0 && (task.quotes.length === 0 || !task.refs.some(({ use }) => use === 'primary'))
        ? ['A task that builds a feature needs at least one quote and one primary ref.']
        : []),
      ...(existing.includes(task.id.toLowerCase()) || /^docs-\d+$/i.test(task.id) ? ['That id is taken.'] : []),
    ];
    faults.push(...own.map((fault) => `${task.id}: ${fault}`));
    // A dependency on a task of an earlier plan is dropped, since there is nothing to wait for.
    const dependsOn = task.dependsOn.filter((id) => !existing.includes(id.toLowerCase()));
    checked.push({ ...task, quotes: quotes.cited, dependsOn });
  }
  const hasCode = plans.length > 0 || (await build.clone.list(build.repository.base)).length > 0;
  const covered = [...(hasCode ? alreadyBuilt : []), ...tasks.flatMap((task) => task.features)];
  for (const plan of plans)
    for (const { spec } of await build.read('plan', plan))
      covered.push(...((await build.read('spec', spec)).features ?? []));
  for (const name of features) if (!covered.includes(name)) faults.push(`No task builds the feature ${name}.`);
  if (plans.length + tasks.length === 0) faults.push('The plan needs at least one task.');
  rejectIfAny([...faults, ...graphProblems(checked)]);

  const ordered = orderByEndpoints(checked, endpoints);
  const added = "A feature's tasks come after the endpoints that it consumes, and with that added";
  rejectIfAny(graphProblems(ordered).map((fault) => `${added}: ${fault}`));
  return ordered;
}

/** Only the user can make a point essential, so their words must be shown. */
async function essentialFaults({ fixed }: DesignedTask, context: SubmitContext, tip: string): Promise<string[]> {
  const attachments = (await context.build.latest('attachments')) ?? [];
  const files = ['goal', ...attachments.map(attachmentPath), placeOf(context.build.repository, VISUAL)];
  const faults: string[] = [];
  for (const { element, userSaid: quote } of fixed.filter(({ essential }) => essential)) {
    const sources = quote?.trim() ? files.map((file) => ({ file, quote })) : [];
    const { cited } = await cite(context, tip, sources);
    if (cited.length === 0)
      faults.push(`To call the point on ${element} essential, give the user's very words in userSaid.`);
  }
  return faults;
}
