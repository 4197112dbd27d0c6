import { basename } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { Checkout } from '../../core/git/checkout.js';
import { BlockedError } from '../../core/system/errors.js';
import { hash } from '../../core/system/hash.js';
import type { HostActivities } from '../../workflows/ports.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { findChecks } from './commands.js';
import { type CheckOutcome, ensureSetupAt, runCheck } from './run.js';

type Failed = Pick<CheckOutcome, 'exitCode' | 'output' | 'refusedHosts'>;

/** Runs setup and the checks on the base, so that old failures are known. A check that cannot run opens a card. */
export async function checkBase(
  build: BuildContext,
  { round, workspace: name }: Parameters<HostActivities['checkBase']>[0] & { workspace: string },
): Promise<boolean> {
  const { base } = build.repository;
  const tree = await build.clone.readTreeId(base);
  const workspace = await new Workspace(build, name).create(base);
  const failedSetup = await ensureSetupAt(workspace, base, base);
  if (failedSetup) throw await setupBlocked(build, failedSetup);

  const commands = await findChecks(build, base, tree);
  for (const command of commands) {
    const ran = await runCheck(workspace, command, tree, true, build.settings.timeouts.checkMs);
    if (ran.outcome === 'passed') continue;
    const allows = await likelyAllows(build, ran);
    const block = (what: string, advice: string) =>
      blockedError(build, ran, `The check \`${command}\` ${what}`, advice);
    if (ran.outcome === 'could-not-run')
      throw await block('cannot run on the base', 'Install what it lacks, or name other checks with --check.');
    if (allows.length > 0 && (await shouldAsk(build, [command, ...allows], round)))
      throw await block('fails on the base, perhaps because of the sandbox', 'If it fails outside too, just retry.');
    await build.log(`base/${command}`, { kind: 'old-failure', text: `\`${command}\` already fails on the base.` });
  }
  await build.log('base', {
    kind: 'checks',
    text: commands.length > 0 ? `Checks: ${commands.join('; ')}` : 'The base has no checks.',
  });
  return commands.length > 0;
}

/** A failure that may be the sandbox's doing is asked about once. If the person just retries, it is an old failure. */
async function shouldAsk(build: BuildContext, question: string[], round: number): Promise<boolean> {
  const key = `base/doubt/${hash(question.join())}`;
  const askedIn = await build.ledger.content.get(build.id, 'text', key);
  if (askedIn === undefined) await build.write('text', key, `${round}`);
  return Number(askedIn ?? round) === round;
}

export function setupBlocked(build: BuildContext, ran: CheckOutcome): Promise<BlockedError> {
  const advice = 'Fix the cause, or name another setup with --setup.';
  return blockedError(build, ran, `The setup \`${ran.command}\` failed`, advice);
}

export function hookBlocked(build: BuildContext, ran: Failed): Promise<BlockedError> {
  const advice = 'Put what they lack on the PATH, or --allow it, then retry.';
  return blockedError(build, ran, "The repository's commit hooks cannot run in the sandbox", advice);
}

async function blockedError(build: BuildContext, ran: Failed, what: string, otherwise: string): Promise<BlockedError> {
  const { exitCode, output } = ran;
  const allows = await likelyAllows(build, ran);
  const lines = output.trim().split('\n');
  const tail = lines.slice(-12).map((line) => truncate(line, 200));
  const likely = allows.length > 0 ? `It likely needs ${allows.map((allow) => `--allow ${allow}`).join(' ')}. ` : '';
  return new BlockedError([`${what} (exit code ${exitCode ?? 'none'}):`, ...tail, likely + otherwise].join('\n'));
}

/** What the sandbox withheld that the failure points to: a host, a port, an ignored file or a variable. */
async function likelyAllows(build: BuildContext, { output, refusedHosts }: Failed): Promise<string[]> {
  const { settings, repository, clone, signal } = build;
  const { allow, user } = settings;
  const words = new Set(output.match(/[\w.-]*\w/g));
  const refusedLines = output
    .split('\n')
    .filter((line) => /ECONNREFUSED|connection refused|could.?n.t connect|failed to connect/i.test(line));
  const ports = refusedLines.flatMap(
    (line) => /(?:127\.0\.0\.1|localhost|::1\]?)(?::|.*? port )(\d{2,5})\b/.exec(line)?.[1] ?? [],
  );
  const ignored = repository.remote ? [] : await new Checkout(repository.location, user.git, signal).ignoredFiles();
  const hints = [
    ...refusedHosts,
    ...ports.filter((port) => !allow.ports.includes(Number(port))).map((port) => `localhost:${port}`),
    ...ignored.filter((path) => words.has(basename(path)) && !allow.copies.includes(path)).map(clone.fromRoot),
    ...user.variableNames.filter((name) => name.includes('_') && words.has(name) && !allow.variables.includes(name)),
  ];
  return [...new Set(hints)].slice(0, 5);
}
