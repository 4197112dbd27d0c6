import type { BuildContext } from '../../core/context/build-context.js';
import { detectCommands, detectDevServer } from '../../core/ecosystems/detect.js';
import { filesAt } from '../../core/workspace/project-files.js';
import type { FoundCommand, ProjectCommands } from '../../workflows/schemas/commands.js';

const detectAt = async ({ clone }: BuildContext, treeish: string) => detectCommands(await filesAt(clone, treeish));

/** The commands that ran on the base, if `commit` is the base. Otherwise, and in a build of 0.1.0, the manifests decide. */
const commandsAt = async (build: BuildContext, commit: string): Promise<ProjectCommands> =>
  (commit === build.repository.base && (await build.latest('base-commands'))) || detectAt(build, commit);

const textsOf = (commands: FoundCommand[]) => commands.map(({ command }) => command);

/** The checks come from the settings, else from the commit that fixed them, and only failing both from the tree itself. */
export async function findChecks(build: BuildContext, checksFrom: string | null, tree: string): Promise<string[]> {
  return build.settings.checks ?? textsOf((await commandsAt(build, checksFrom ?? tree)).checks);
}

/** Like the checks; but a tree that brings the project's first dependency needs a setup that the base did not. */
export async function findSetup(build: BuildContext, checksFrom: string | null, tree: string): Promise<string[]> {
  if (build.settings.setup !== undefined) return [build.settings.setup].filter(Boolean);
  const fixed = checksFrom ? (await commandsAt(build, checksFrom)).setup : [];
  if (fixed.length > 0) return textsOf(fixed);
  // The checks ran without what the manifests called for then, which may not even work here.
  const needless = checksFrom ? textsOf((await detectAt(build, checksFrom)).setup) : [];
  return textsOf((await detectAt(build, tree)).setup).filter((command) => !needless.includes(command));
}

export const findDevServer = async (build: BuildContext, commit: string): Promise<string | undefined> =>
  build.settings.spot?.devServer ?? detectDevServer(await filesAt(build.clone, commit));
