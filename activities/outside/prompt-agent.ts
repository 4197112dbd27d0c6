import type { OutsideAgent } from '../../core/config/settings.js';
import { GitError } from '../../core/git/git.js';
import { describeExit, quoteIfNeeded } from '../../core/system/command.js';
import { BlockedError } from '../../core/system/errors.js';
import { firstSentences } from '../../core/system/text.js';
import type { Assignments } from '../../workflows/schemas/agent.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { abandonEarlierTries } from '../agent/metered-call.js';
import type { Activity } from '../runtime/activity.js';
import { once } from '../runtime/step.js';
import { type LaunchEnd, launch } from './launch.js';
import { type End, Prompt } from './prompt.js';
import { forgetSession } from './session.js';
import { watch } from './watch.js';

/** How often a crashed agent is started again: in a row with no tool call finished between, and for one prompt in all. */
const MAX_RESTARTS = { inARow: 3, inAll: 30 };
const MAX_SUMMARY = 4000;
const STDERR_CHARACTERS = 1500;
const KILLED = 128 + 9;
const NOT_RUNNABLE = [126, 127];

const FILES_LOST =
  'The machine that held your workspace was lost. The workspace has been made again on another, as it was when you last submitted or were stopped, or else at the start. What you changed after that is gone. Look at the files, and redo what is missing.';

/** Has an outside agent answer one prompt. A submission or a failure is stored, and after a halt the same step goes on. */
export const promptAgent: Activity<'promptAgent'> = (build, input) =>
  once(
    build,
    stepIds.prompt(input.agent.id, input.turn),
    async (step) => {
      await abandonEarlierTries(step);
      const prompt = await Prompt.open(step, input);
      const done = new AbortController();
      const watching = watch(prompt, done.signal);
      try {
        return prompt.end ?? (await answer(prompt));
      } finally {
        done.abort();
        await Promise.all([watching, prompt.stored()]);
      }
    },
    ({ kind }) => kind !== 'halted',
  );

async function answer(prompt: Prompt): Promise<End> {
  const { build, workspace } = prompt;
  const { agent: named, user } = build.settings;
  if (!named)
    throw new BlockedError(
      'This build began with an outside agent, and its settings no longer name one. Set "agent" in config.json again, then retry.',
    );
  const outside = await build.services.ensureAgent(named, user.path);
  const restarts = { inARow: 0, inAll: 0 };
  while (!prompt.end) {
    build.services.draining.throwIfAborted();
    workspace.assertRoom();
    await noteLostFiles(prompt);
    const { finishedCalls } = prompt;
    const end = await launch(prompt, outside);
    build.signal.throwIfAborted();
    if (prompt.fault) throw prompt.fault.error;
    // The gates checkpoint a submission's files, and a failed run's are not needed again.
    if (prompt.isDecided) continue;

    const tree = await checkpoint(prompt);
    if (end.kind === 'ended' && end.reason === 'end_turn') await submitFiles(prompt, tree, end.lastMessage);
    else if (end.kind === 'ended' && end.reason === 'refusal') prompt.fail('its model declined the task');
    else if (end.kind !== 'interrupted' && !prompt.end) {
      restarts.inARow = prompt.finishedCalls > finishedCalls ? 1 : restarts.inARow + 1;
      const isTooOften = restarts.inARow > MAX_RESTARTS.inARow || ++restarts.inAll > MAX_RESTARTS.inAll;
      await afterCrash(prompt, outside, end, isTooOften);
    }
  }
  return prompt.end;
}

async function noteLostFiles(prompt: Prompt): Promise<void> {
  const { placement, ledger } = prompt.build;
  const { name } = prompt.workspace;
  if (await placement.touch(name)) return;
  prompt.tell(FILES_LOST);
  await prompt.stored();
  await placement.acknowledgeLoss(ledger, name);
  await placement.touch(name);
}

/** Keeps the files where another host can restore them. Returns their tree, unless git refuses them, which the gates will report. */
async function checkpoint(prompt: Prompt): Promise<string | null> {
  const { build, workspace } = prompt;
  const tree = await workspace.git.snapshot(prompt.input.start).catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });
  if (tree) await build.placement.checkpoint(build.clone, workspace.name);
  return tree;
}

/** Submits for an agent that has ended its turn without doing so. */
async function submitFiles(prompt: Prompt, tree: string | null, lastMessage: string): Promise<void> {
  const { build } = prompt;
  const { task } = (await prompt.assignment()) as Assignments['implementer'];
  const files = tree ? await build.clone.changedPaths(prompt.input.start, tree) : [];
  const summary = firstSentences(build.mask(lastMessage).trim(), MAX_SUMMARY) || task.title;
  const result = { status: 'completed', summary, files, commitSubject: task.title };
  const { text, failed } = await prompt.submit(result, (accept) => accept());
  if (failed)
    prompt.tell(`You ended your turn without calling submit, and this task needs what only that tool takes.\n${text}`);
}

/** Prepares the agent's next start, or throws the error for a card if another start is of no use. */
async function afterCrash(
  prompt: Prompt,
  { name, command }: OutsideAgent,
  end: Exclude<LaunchEnd, { kind: 'interrupted' }>,
  isTooOften: boolean,
): Promise<void> {
  const { build, input, step } = prompt;
  const { exit } = end;
  const problem = end.kind === 'ended' ? `it ended its turn for the reason "${end.reason}"` : end.problem;
  const cause = truncate(exit && exit.exitCode !== 0 ? describeExit(exit) : problem, 500);
  const stderr = exit?.output.trim() ? `\n${exit.output.trim().slice(-STDERR_CHARACTERS)}` : '';
  const wasKilled = exit && (exit.exitCode === null || exit.exitCode === KILLED);
  const isMissing = NOT_RUNNABLE.includes(exit?.exitCode ?? 0);

  // The saved session may be what it cannot start with.
  if (end.kind === 'not-started' && end.triedToLoad && (isTooOften || !wasKilled)) return forgetSession(prompt);
  // One failed start proves nothing: an adapter also reports an error when a process of its own is killed.
  if (end.kind === 'not-started' && isTooOften) {
    const fix = isMissing
      ? `If it needs files that the sandbox hides, list them in agents.${name}.readable in config.json.`
      : 'It must speak version 1 of the Agent Client Protocol on its standard input and output. Fix the cause.';
    throw new BlockedError(
      `The agent "${name}" (${command.map(quoteIfNeeded).join(' ')}) did not start: ${cause}${stderr}\n${fix} Then retry.`,
    );
  }
  if (isTooOften)
    throw new BlockedError(
      `The agent "${name}" keeps stopping in the middle of its work: ${cause}${stderr}\nFix the cause, then retry.`,
    );
  if (exit?.passedLimit) prompt.tell(`You were ${describeExit(exit)}, together with your commands. Use less.`);
  const text = `The agent "${name}" stopped (${cause}), and is started again.`;
  await build.log(`${step.id}/restart/${Date.now()}`, { kind: 'warning', text, task: input.agent.task });
}
