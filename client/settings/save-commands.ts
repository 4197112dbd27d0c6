import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { WorkspaceContext } from '../../core/workspace/context.js';
import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { saveSettings } from './save.js';

/** Saves the commands that `init` has chosen from the candidates in the project's `nightyard.json`. Returns that file. */
export async function saveCommands(
  { repository: { location, subdir }, settings }: WorkspaceContext,
  { setup, checks }: ProjectCommands,
  candidates: ProjectCommands[],
): Promise<string> {
  const [file, rootFile] = [join(location, subdir, 'nightyard.json'), join(location, 'nightyard.json')];
  // A project's own file replaces the one at the repository's root, so a new one starts with its settings.
  if (!existsSync(file) && existsSync(rootFile)) copyFileSync(rootFile, file);
  const isUsersSetup = settings.setup !== undefined;
  // An empty setup in the file would keep a later task from installing the project's first dependency.
  const hasSetup = isUsersSetup || candidates.some((each) => each.setup.length > 0);
  // Each setup command expects a shell of its own, and the setting holds only one command.
  const joined = setup.map(({ command }) => (setup.length > 1 ? `(${command})` : command)).join(' && ');
  const detected = isUsersSetup ? 'checks' : true;
  await saveSettings(file, [
    [['checks'], checks.map(({ command }) => command)],
    [['setup'], hasSetup ? joined : undefined],
    [['detected'], settings.checks ? undefined : detected],
  ]);
  return file;
}
