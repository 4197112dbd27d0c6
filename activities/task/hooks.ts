import { existsSync } from 'node:fs';
import type { BuildContext } from '../../core/context/build-context.js';
import { readMentionNeutralizer } from '../../core/reports/tracker-state.js';
import { describeExit } from '../../core/system/command.js';
import { BlockedError } from '../../core/system/errors.js';
import { hash } from '../../core/system/hash.js';
import { RefusedFilesError } from '../../core/workspace/refused-files.js';
import type { SandboxedResult } from '../../core/workspace/sandboxed-command.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import { commandBlocked, hookBlocked } from '../checks/blocked.js';
import { outputLimit } from '../checks/output-limit.js';
import type { Step } from '../runtime/step.js';
import { commitMessage, ourTrailers, wantedTrailers, withTrailers } from './message.js';

const CANNOT_RUN =
  /: (command )?not found$|^(fatal: cannot (exec|run)|env: ).*No such file|No module named|`pre-commit` not found|\/dev\/tty: No such device/m;
const MESSAGE_HINT =
  'The commit message is your commitSubject and your summary. If a hook wants a trailer, give it a line of its own in the summary.';
const WANTS_SIGN_OFF = /sign(ed)?[- ]?off|\bDCO\b/i;
/** A brief fails after five refusals, and rewriting it would not help against a hook that refuses everything. */
const MAX_REFUSALS = 4;

interface Submission {
  task: string;
  start: string;
  tree: string;
  subject: string;
  summary: string;
}

/**
 * Commits a submission with the repository's hooks on. Returns what they made of it, or else what to tell the implementer.
 * It throws a `BlockedError` if they want something that no implementer can give.
 */
export async function passHooks(
  workspace: Workspace,
  step: Step,
  submission: Submission,
): Promise<{ tree: string; message: string } | { reason: string }> {
  try {
    return await commitOrExplain(workspace, step, submission);
  } catch (error) {
    if (!(error instanceof RefusedFilesError)) throw error;
    return { reason: `The repository's hooks wrote files that cannot be committed. ${error.message}` };
  }
}

async function commitOrExplain(workspace: Workspace, step: Step, { task, start, tree, ...text }: Submission) {
  const { build } = workspace;
  // Trackers act on mentions in a commit message, such as "fixes #1".
  const neutralize = build.record.input.policy.tracked
    ? await readMentionNeutralizer(build.ledger, build.id)
    : (words: string) => words;
  const [subject, summary] = [neutralize(text.subject), neutralize(text.summary)];
  const { commitConfig, target, branches } = build.repository;
  const signOff = `Signed-off-by: ${commitConfig['committer.name']} <${commitConfig['committer.email']}>`;
  const trailers = [...ourTrailers(build.id, task), ...((await signsOff(build)) ? [signOff] : [])];
  let branch: string | undefined;
  const commit = (files: string, lines: string[]) =>
    workspace.git.commitWithHooks(start, files, commitMessage(subject, summary, lines), branch);
  const commitAgain = async (files: string, lines: string[]) => {
    await workspace.git.restore(start, files);
    return commit(files, lines);
  };

  let result = await commit(tree, trailers);
  const wanted = 'refusal' in result ? wantedTrailers(summary, result.refusal.output) : [];
  if (wanted.length > 0) {
    trailers.unshift(...wanted);
    result = await commitAgain(tree, trailers);
  }
  // Hooks may want a branch's name to have some form, or take a ticket from it. The user commits on the base's branch.
  const isAboutBranch = (each: typeof result) => 'refusal' in each && /\bbranch/i.test(each.refusal.output);
  if ('refusal' in result && target && (target !== branches?.main || isAboutBranch(result))) {
    branch = target;
    const onTarget = await commitAgain(tree, trailers);
    if (!('refusal' in onTarget) || (isAboutBranch(result) && !isAboutBranch(onTarget))) result = onTarget;
    else branch = undefined;
  }
  if (!('refusal' in result)) return { tree: result.tree, message: withTrailers(result.message, trailers) };

  workspace.assertRoom();
  const { refusal } = result;
  const passes = async (files: string, lines: string[]) => !('refusal' in (await commitAgain(files, lines)));
  // A sign-off is a statement in the user's name, so it is added only if their settings ask for it.
  if (
    !trailers.includes(signOff) &&
    WANTS_SIGN_OFF.test(refusal.output) &&
    (await passes(tree, [...trailers, signOff]))
  )
    throw commandBlocked("The repository's commit hooks want a Signed-off-by line", refusal, [
      `To sign off as ${commitConfig['committer.name']}, run \`git config ${build.repository.remote ? '--global ' : ''}format.signOff true\`, then retry.`,
    ]);
  // A person is asked first. If they retry and the hook still fails, the change itself may be the cause, and the
  // implementer is told.
  const repeated = await isRepeated(build, task, step, refusal);
  if (!step.blockedBy.includes('hooks')) {
    const ask = ({ message }: BlockedError) => new BlockedError(message, { cause: 'hooks' });
    if (refusal.refusedHosts.length > 0 || CANNOT_RUN.test(refusal.output))
      throw ask(await hookBlocked(build, refusal));
    if (repeated && !(await passes(start, trailers)))
      throw ask(
        commandBlocked(
          "The repository's commit hooks keep refusing, and refuse even a commit with no change",
          refusal,
          ['Change the hook or give it what it wants, then retry. If it still refuses, the implementer tries again.'],
        ),
      );
  }
  const output = await build.excerpt(refusal.output.trim(), outputLimit(build));
  return {
    reason: `The repository's hooks refused the commit (${describeExit(refusal)}):\n${output}\n${MESSAGE_HINT}`,
  };
}

/** The setting is read again each time, so that a person can turn it on in answer to a card. */
async function signsOff(build: BuildContext): Promise<boolean> {
  const { gitSettings, location, remote } = build.repository;
  if (/^(true|yes|on|1)$/i.test(gitSettings?.['format.signoff'] ?? '')) return true;
  const args = ['config', '--type=bool', '--get', 'format.signOff'];
  const inCheckout = remote || !existsSync(location) ? {} : { cwd: location, env: build.clone.env };
  return (await build.clone.tryRun(args, inCheckout)).stdout.trim() === 'true';
}

/** Records a refusal, and says whether the task's implementer has had these words before, or many others. */
async function isRepeated(build: BuildContext, task: string, step: Step, { output }: SandboxedResult) {
  const key = `${task}/hook-refusals`;
  const { [step.id]: _, ...earlier } = (await build.ledger.content.get(build.id, 'hook-refusals', key)) ?? {};
  // Times and counts differ from run to run.
  const words = hash(output.replace(/\d+/g, ''));
  await build.write('hook-refusals', key, { ...earlier, [step.id]: words });
  return Object.values(earlier).includes(words) || Object.keys(earlier).length + 1 >= MAX_REFUSALS;
}
