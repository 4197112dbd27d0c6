import { basename } from 'node:path';
import { type ProjectCommands, USER_SOURCE } from '../../workflows/schemas/commands.js';
import { runsTests } from '../ecosystems/outcome.js';
import { Checkout } from '../git/checkout.js';
import type { CommandRun, Trial } from '../ledger/evidence.js';
import { describeLimit } from '../system/limits.js';
import type { WorkspaceContext } from './context.js';
import { missingFiles, missingVariables } from './missing.js';

export type Failure = Pick<CommandRun, 'exitCode' | 'output' | 'refusedHosts' | 'passedLimit' | 'timedOut'>;

const REFUSED = /ECONNREFUSED|connection refused|could.?n.t connect|failed to connect/i;

/** What the sandbox withheld that a failure points to: a host, a port, an ignored file or a variable. */
async function likelyAllows(build: WorkspaceContext, { output, refusedHosts }: Failure): Promise<string[]> {
  const { settings, repository, clone, signal } = build;
  const { allow, user } = settings;
  const [files, variables] = [missingFiles(output), missingVariables(output)];
  const isWithheld = (name: string) => !allow.variables.includes(name) && !(name in user.toolchain);
  const refusedLines = output.split('\n').filter((line) => REFUSED.test(line));
  const ports = refusedLines.flatMap(
    (line) => /(?:127\.0\.0\.1|localhost|::1\]?)(?::|.*? port )(\d{2,5})\b/.exec(line)?.[1] ?? [],
  );
  const ignored = repository.remote ? [] : await new Checkout(repository.location, user.git, signal).ignoredFiles();
  const hints = [
    ...refusedHosts,
    ...ports.filter((port) => !allow.ports.includes(Number(port))).map((port) => `localhost:${port}`),
    ...ignored.filter((path) => files.has(basename(path)) && !allow.copies.includes(path)).map(clone.fromRoot),
    ...user.variableNames.filter((name) => name.includes('_') && variables.has(name) && isWithheld(name)),
  ];
  return [...new Set(hints)].slice(0, 5);
}

/** CI's services, if this run of the trial may have needed them. A linter or an install does only if its output says so. */
export function servicesFor({ commands, setup }: Trial, run: CommandRun): ProjectCommands['services'] {
  const check = setup.includes(run) ? undefined : commands.checks.find(({ command }) => command === run.command);
  const isTest = check && (runsTests(run) || !(check.optional || check.source === USER_SOURCE));
  const output = run.output.toLowerCase();
  const isNamed = commands.services.some(({ name }) => output.includes(name.toLowerCase()));
  return isTest || isNamed || REFUSED.test(output) ? commands.services : [];
}

/** Sentences that say what a failed command probably lacks. There are none if nothing points to the sandbox. */
export async function adviseOn(
  build: WorkspaceContext,
  failure: Failure,
  services: ProjectCommands['services'] = [],
): Promise<string[]> {
  if (failure.passedLimit) return [describeLimit(failure.passedLimit)];
  const { ports } = build.settings.allow;
  const missing = services.filter(({ port }) => (port === null ? ports.length === 0 : !ports.includes(port)));
  const named = missing.map(({ port }) => `localhost:${port ?? 'PORT'}`);
  const allows = (await likelyAllows(build, failure)).filter((allow) => !named.includes(allow));
  return [
    ...(failure.timedOut ? ['It ran out of time. If it needs longer, raise the setting checkTimeout.'] : []),
    ...missing.map(
      ({ name }, index) =>
        `The repository's CI starts the service ${name}. Start it on this machine, and add --allow ${named[index]}.`,
    ),
    ...(allows.length > 0 ? [`It likely needs ${allows.map((allow) => `--allow ${allow}`).join(' ')}.`] : []),
  ];
}
