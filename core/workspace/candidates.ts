import { join } from 'node:path';
import { type ProjectCommands, USER_SOURCE } from '../../workflows/schemas/commands.js';
import { detectCandidates } from '../ecosystems/detect.js';
import { distinctAnswers } from '../ecosystems/distinct.js';
import { isSetupInput } from '../ecosystems/paths.js';
import type { AskToolchain } from '../ecosystems/sources/matrix.js';
import { withInstalledPrograms } from '../ecosystems/wrappers.js';
import { runCommand } from '../system/command.js';
import { readJson, writeAtomically } from '../system/files.js';
import type { WorkspaceContext } from './context.js';
import { filesAt, hashFiles } from './project-files.js';

/** The answers to try on the base, the most trusted first. What the user has named replaces that part of each. */
export async function findCandidates(build: WorkspaceContext): Promise<ProjectCommands[]> {
  const detected = await detectCandidates(await filesAt(build.clone, build.repository.base), askToolchain(build));
  // The last answer is the manifests'. Its setup suits any check, whereas CI's may suit only CI's own checks.
  const found = build.settings.checks ? detected.slice(-1) : detected;
  // The tests need CI's services whichever command runs them.
  const services = detected.find((each) => each.services.length > 0)?.services ?? [];
  const candidates = [...(await readRemembered(build)), ...found.flatMap(withInstalledPrograms)].map((each) =>
    withUsersCommands(build, { ...each, services }),
  );
  return distinctAnswers(candidates);
}

/** Each program is asked once, outside the repository, so that none of its files has a say in what runs. */
function askToolchain({ settings: { user }, signal }: WorkspaceContext): AskToolchain {
  const answers = new Map<string, Promise<string>>();
  const env = { ...user.toolchain, PATH: user.path, HOME: user.home };
  return ([program = '', ...args]) => {
    const ask = () => runCommand({ program, args, cwd: '/', env }, { timeoutMs: 20_000, signal });
    const answer = answers.get(program) ?? ask().then(({ exitCode, output }) => (exitCode === 0 ? output : ''));
    answers.set(program, answer);
    return answer;
  };
}

export function withUsersCommands({ settings }: WorkspaceContext, found: ProjectCommands): ProjectCommands {
  const named = (commands: string[]) => commands.filter(Boolean).map((command) => ({ command, source: USER_SOURCE }));
  return {
    ...found,
    ...(settings.setup !== undefined && { setup: named([settings.setup]) }),
    ...(settings.checks && { checks: named(settings.checks), leftOut: [] }),
  };
}

/** An agent's answer, as it is kept for the repository's later builds. */
interface Remembered {
  commands: ProjectCommands;
  /** The files that the answer came from, and a hash of them and of the manifests. */
  sources: string[];
  hash: string;
}

const fileOf = ({ services, repository }: WorkspaceContext) =>
  join(services.home.repository(repository.location), `commands-${encodeURIComponent(repository.subdir)}.json`);

function hashSources({ clone, repository }: WorkspaceContext, sources: string[]): Promise<string> {
  const fromRoot = sources.map(clone.toRoot);
  return hashFiles(clone, repository.base, (path) => fromRoot.includes(path) || isSetupInput(path));
}

export async function rememberCommands(
  build: WorkspaceContext,
  commands: ProjectCommands,
  sources: string[],
): Promise<void> {
  const remembered: Remembered = { commands, sources, hash: await hashSources(build, sources) };
  writeAtomically(fileOf(build), JSON.stringify(remembered));
}

async function readRemembered(build: WorkspaceContext): Promise<ProjectCommands[]> {
  const remembered = readJson<Remembered>(fileOf(build));
  return remembered && remembered.hash === (await hashSources(build, remembered.sources)) ? [remembered.commands] : [];
}
