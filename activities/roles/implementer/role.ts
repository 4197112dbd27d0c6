import { type BuildContext, STORED } from '../../../core/context/build-context.js';
import { latestRows } from '../../../core/learning/decision-log.js';
import { reportBugs } from '../../../core/learning/items.js';
import type { Agent } from '../../../workflows/schemas/agent.js';
import { type ImplementerResult, implementerResult } from '../../../workflows/schemas/results.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { decisionFaults, findConflict, undisputedDepartures } from '../../planning/departures.js';
import { attestationFaults } from '../../task/claims.js';
import { offerServers, serversFor, serverTools } from '../../tools/mcp/servers.js';
import { taskRules } from '../instructions.js';
import { knownBugsPart, lessonsPart } from '../learning-parts.js';
import { checksToPass, taskNotes, userWords } from '../parts.js';
import { promptWith, tag } from '../prompt.js';
import { has, rejectIfAny, role } from '../role.js';
import {
  auditsPart,
  criteriaOf,
  fixedPointsOf,
  referencesOf,
  requirementsOf,
  taskPart,
  whatTheUserSaw,
} from '../spec.js';
import { forImplementer } from '../ui-parts.js';
import { whatIntakeFound } from './from-intake.js';
import { storeSubtasks } from './split.js';

const SCAFFOLD =
  'This is the first task of a new project. Even if your allowed paths leave them out, supply its scaffold, a .gitignore, and a real test that the usual command runs (npm test, pytest, go test, cargo test or make test). That command becomes the check.';

const prompt = promptWith('implementer', ['splits', 'planned', 'attests', 'answers']);

/** The ends of two paragraphs of the prompt, which depend on whose tools the implementer has. */
const ON_OUR_TOOLS = {
  calls: ' One reply can hold several calls, which run in order.',
  submitting:
    '. So unless you expect them to fail, do not run the checks yourself: submit in the same reply as your last edits.',
};
const ON_OUTSIDE_TOOLS = {
  calls: ' Nobody reads your messages while you work, so do not wait for an answer.',
  submitting: `. The tool submit is on the MCP server nightyard, whose tool read opens paths that start with "${STORED}".`,
};

/** A model that submits again often leaves out what it has said already, so its earlier words on tests stand. */
async function keepTestClaims(build: BuildContext, { id }: Agent, result: ImplementerResult) {
  const key = `${id}/test-claims`;
  const earlier = await build.ledger.content.get(build.id, 'test-claims', key);
  const { tests = earlier?.tests, retire = earlier?.retire, untestable = earlier?.untestable } = result;
  if (tests || retire || untestable) await build.write('test-claims', key, { tests, retire, untestable });
  return { tests, retire, untestable };
}

export const implementer = role('implementer', {
  system: (traits) => prompt(traits, traits.includes('outside') ? ON_OUTSIDE_TOOLS : ON_OUR_TOOLS),
  tools: ['read', 'write', 'edit', 'bash'],
  externalTools: serverTools,
  readOnly: false,
  result: implementerResult,

  async open(briefing, { task, scaffold, checksFrom, start }) {
    const { build, agent, share } = briefing;
    const spec = await build.read('spec', task.spec);
    await offerServers(build, agent, serversFor(build, 'implementer'));
    const takesOver = !agent.id.endsWith('-1');
    return [
      ...(await userWords(briefing)),
      taskPart(task),
      tag('brief', await build.excerpt(spec.brief, share)),
      criteriaOf(spec),
      requirementsOf(spec),
      ...(await whatTheUserSaw(briefing, spec, start)),
      referencesOf(spec),
      fixedPointsOf(spec),
      ...(await forImplementer(briefing, task, spec)),
      await taskNotes(briefing, task.id),
      await lessonsPart(briefing, [task.title, spec.brief, ...spec.acceptance].join('\n'), task.files),
      tag('decisions', takesOver ? await latestRows(build) : ''),
      has(agent, 'audited') ? await auditsPart(briefing, task.id) : '',
      ...(await whatIntakeFound(briefing, task.files, start)),
      tag('allowed_paths', task.files),
      await checksToPass(briefing, checksFrom),
      await taskRules(briefing, task.files),
      await knownBugsPart(briefing),
      tag('notice', scaffold ? SCAFFOLD : ''),
    ];
  },

  async outcome(result, ref, context) {
    const { build, agent, workspace } = context;
    const { status, auditResponse } = result;
    const departures = result.departures ?? (has(agent, 'planned') ? await undisputedDepartures(build, agent) : []);
    const task = agent.task ?? '';
    if (status === 'completed' && has(agent, 'attests')) {
      const { fixed = [] } = await build.read('spec', (await context.assignment()).task.spec);
      rejectIfAny(attestationFaults(fixed, result.attestations ?? [], workspace));
    }
    if (departures.length > 0) {
      const { start = '' } = await context.assignment();
      rejectIfAny(await decisionFaults(build, departures, (path) => build.clone.read(start, path)));
    }
    const subtasks = status === 'split' ? await storeSubtasks(result, ref, context) : undefined;
    const claims = await keepTestClaims(build, agent, result);
    await build.write('report', ref, { ...result, ...claims, ...(departures.length > 0 && { departures }) });
    await reportBugs(build, result.bugs, task);
    if (auditResponse?.trim())
      await build.log(`${ref}/response`, { kind: 'audit', text: `The implementer responds: ${auditResponse}`, task });

    const conflict = status === 'completed' && (await findConflict(build, task, departures));
    if (conflict) {
      const { row, question, options } = conflict;
      await build.log(`${ref}/conflict`, {
        kind: 'conflict',
        text: `It disagrees with the ${row.decided_by} on ${row.decision_id}: ${question}`,
        task,
      });
      return { status: 'blocked', summary: question, options };
    }
    return {
      status,
      summary: truncate(result.summary, 1500),
      options: (result.options ?? []).map((option) => truncate(option, 200)),
      ...(result.against && { against: truncate(result.against, 100) }),
      ...(subtasks && { subtasks }),
    };
  },
});
