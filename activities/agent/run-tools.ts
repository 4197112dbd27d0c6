import type { BuildContext } from '../../core/context/build-context.js';
import type { AssistantMessage, ToolCall } from '../../core/models/conversation.js';
import { hash } from '../../core/system/hash.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { ToolsOutcome } from '../../workflows/ports.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import { stepIds, workspaceNames } from '../../workflows/schemas/ids.js';
import { roleOf, toolSpecs } from '../roles/index.js';
import { rulesForCalls } from '../roles/instructions.js';
import { briefingOf } from '../roles/role.js';
import type { Activity } from '../runtime/activity.js';
import { once, type Step } from '../runtime/step.js';
import { isWorkspaceIntact, WORK_LOST } from '../task/checkpoints.js';
import { Background } from '../tools/background.js';
import { Copies, inCopies } from '../tools/copies.js';
import { runTool, TOOLS, type ToolName } from '../tools/index.js';
import { findSetUpBase } from '../tools/set-up-base.js';
import { refuse, type ToolContext, type ToolResult } from '../tools/tool.js';
import { assignmentKey } from './brief.js';
import { replyKey } from './call-model.js';
import { coerce } from './coerce.js';
import { invalid, submit } from './submit.js';

const MAX_RESULT = 50_000;
const NOT_JSON = 'The arguments were not a valid JSON object, so nothing was run.';

/** How many characters a tool's result may have. */
export const resultLimit = ({ settings }: BuildContext, { tier }: Agent): number =>
  Math.min(MAX_RESULT, settings.tiers[tier].contextWindow);

type Performed = ToolResult & Pick<ToolsOutcome, 'submission'>;
type Done = Omit<Performed, 'text'> & { hash: string };

/** Runs the tool calls of a turn's reply, in order. Each is a step of its own. */
export const runTools: Activity<'runTools'> = async (build, { agent, turn }) => {
  const { content } = build.ledger;
  const reply = await content.entry(build.id, agent.id, replyKey(turn));
  if (reply?.role !== 'assistant') throw new Error(`The ledger has no reply for turn ${turn} of ${agent.id}.`);
  const noteBackground = () => new Background(build, agent).isRunning && { background: true };
  if (reply.calls.length === 0) {
    await content.append(build.id, agent, [{ key: `${turn}/nudge`, message: { role: 'user', text: nudgeFor(reply) } }]);
    return { beat: { hash: hash(reply.text), kind: 'talked' }, changed: false, ...noteBackground() };
  }

  // This comes before any call is claimed. Otherwise a command that never ran would later look as if it was cut off.
  new Workspace(build, agent.workspace).assertRoom();
  const done: Done[] = [];
  for (const [index, call] of reply.calls.entries()) {
    const isLast = index === reply.calls.length - 1;
    const runCall = async (step: Step): Promise<Done> => {
      const mayRun =
        roleOf(agent).readOnly || (await isWorkspaceIntact(step, agent.workspace, { reportsLoss: isLast }));
      const { text, ...outcome } = mayRun
        ? await perform(step, agent, call, done)
        : refuse(`this call was not run.${isLast ? ` ${WORK_LOST}` : ''}`);
      const message = { role: 'tool', callId: call.id, text } as const;
      step.onStore((ledger) => ledger.content.append(build.id, agent, [{ key: `${turn}/tool/${index}`, message }]));
      return { ...outcome, hash: hash(JSON.stringify([call.name, call.arguments, withoutTimings(text)])) };
    };
    done.push(await once(build, stepIds.toolCall(agent.id, turn, index), runCall));
  }
  const key = `${turn}/rules`;
  const rules = await rulesForCalls(briefingOf(build, agent), reply.calls, key);
  if (rules) await content.append(build.id, agent, [{ key, message: { role: 'user', text: rules, pinned: true } }]);

  return {
    beat: {
      hash: hash(done.map((call) => call.hash).join()),
      kind: done.every(({ failed }) => failed) ? 'failed' : 'acted',
    },
    changed: done.some(({ changed }) => changed),
    submission: done.findLast(({ submission }) => submission)?.submission,
    ...noteBackground(),
  };
};

/** A test runner prints how long it took, which would make each repeat of the same run look new. */
export const withoutTimings = (text: string) => text.replace(/duration_ms:? [\d.]+|\b[\d.]+ ?m?s\b/g, '');

const nudgeFor = ({ cutOff }: AssistantMessage) =>
  cutOff
    ? 'Your reply reached the output limit, so none of its calls was run. Go on in smaller steps.'
    : 'Nobody reads plain replies. Go on by calling a tool, or call submit if you are done.';

async function runOwnTool(name: ToolName, input: unknown, given: ToolContext, copies?: Copies): Promise<ToolResult> {
  const { workspace: own, readOnly, background } = given;
  const wantsSetup = readOnly && own.name === workspaceNames.baseReading() && !background.shellIn(own);
  const context = { ...given, workspace: (wantsSetup && (await findSetUpBase(own))) || own };
  const run = () => runTool(copies ? inCopies(name, TOOLS[name], copies) : TOOLS[name], input, context);
  const { result, notices } = await background.during(name === 'bash' ? run : () => background.whileSuspended(run));
  return { ...result, text: [result.text, ...notices].join('\n') };
}

async function perform(step: Step, agent: Agent, call: ToolCall, before: Done[]): Promise<Performed> {
  const role = roleOf(agent);
  const { build } = step;
  const workspace = new Workspace(build, agent.workspace);
  const assignment = () => build.read('assignment', assignmentKey(agent));
  const { compares, readOnly } = role;
  const own = workspace.forAgent(agent.id, readOnly);
  const background = new Background(build, agent);
  const copies = compares && new Copies(own, agent, async () => compares(build, await assignment()));

  if (before.some(({ submission }) => submission?.kind === 'submitted'))
    return refuse('This call came after submit, and was not run.');

  const spec = (await toolSpecs(build, agent)).find(({ name }) => name === call.name);
  const input = coerce(JSON.parse(call.arguments), spec?.parameters) as Record<string, unknown>;
  if (call.name === 'submit') {
    if (call.broken) return invalid(NOT_JSON);
    const result = await submit(input, step.id, { build, agent, workspace, assignment }, async (accept) => {
      await background.stop('submitted');
      return accept();
    });
    if (!result.failed) await copies?.remove();
    return result;
  }

  const name = role.tools.find((tool) => tool === call.name);
  const external = name ? [] : ((await role.externalTools?.(build, agent)) ?? []);
  const tool = name ?? external.find(({ spec }) => spec.name === call.name);
  const names = [...role.tools, ...external.map(({ spec }) => spec.name), 'submit'];
  if (!tool) return refuse(`There is no tool "${call.name}". You have: ${names.join(', ')}.`);
  if (call.broken) return refuse(NOT_JSON);
  if (call.masked)
    return refuse("The call held one of the user's secrets, so it was not run. Refer to a secret by its variable.");

  const limit = resultLimit(build, agent);
  if (typeof tool === 'string')
    return runOwnTool(tool, input, { workspace: own, step, readOnly, background, limit }, copies);
  if (step.interrupted)
    return refuse('A restart cut this call off, and it was not made again. Check what it did before you repeat it.');
  return tool.run(input, limit);
}
