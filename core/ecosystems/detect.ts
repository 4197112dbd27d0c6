import { posix } from 'node:path';
import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import type { Ecosystem, ProjectFiles, ReadFile } from './ecosystem.js';
import { ECOSYSTEMS, listAll } from './index.js';
import type { AskToolchain } from './sources/matrix.js';
import { filesOf, inFolder, projectFolders } from './sub-projects.js';

/** Files that mark a folder as a project of its own. */
export const MANIFESTS = listAll(({ files }) => files?.manifests);

/** What one ecosystem calls for in one folder. */
type Found = Pick<ProjectCommands, 'setup' | 'checks'> & { ecosystem: Ecosystem };

const hasChecks = ({ checks }: Found) => checks.length > 0;
const withCommands = (isFallback: boolean) =>
  ECOSYSTEMS.filter(({ commands }) => commands && (commands.isFallback ?? false) === isFallback);

/** The setup and checks that a project's manifests call for, with those of the projects in its sub-folders. */
export async function detectCommands(files: ProjectFiles): Promise<ProjectCommands> {
  const [usual, fallbacks] = [withCommands(false), withCommands(true)];
  const [found, paths] = await Promise.all([detectIn(files, usual), files.list('')]);
  // An ecosystem that has checks at the top is trusted to reach its own projects below.
  const unchecked = usual.filter((each) => !found.some((own) => own.ecosystem === each && hasChecks(own)));
  if (!found.some(hasChecks)) found.push(...(await detectIn(files, fallbacks)));
  found.push(...(await detectBelow(files, paths, unchecked)));
  if (!found.some(hasChecks)) found.push(...(await detectBelow(files, paths, fallbacks)));
  const [setup, checks] = [found.flatMap((each) => each.setup), found.flatMap((each) => each.checks)];
  return { setup, checks, leftOut: [], services: [] };
}

/** `files` are those of `folder`, and the commands go there first. */
async function detectIn(files: ProjectFiles, ecosystems: Ecosystem[], folder = ''): Promise<Found[]> {
  const detect = async (ecosystem: Ecosystem): Promise<Found[]> => {
    const found = await ecosystem.commands?.detect(files);
    if (!found) return [];
    const manifest = found.source ?? ecosystem.files?.manifests?.find((name) => files.names.includes(name));
    const describe = (command: string) => ({
      command: folder ? inFolder(folder, ecosystem, command) : command,
      source: manifest ? posix.join(folder, manifest) : "the project's files",
      ...(found.optional?.includes(command) && { optional: true }),
    });
    return [{ ecosystem, setup: found.setup.map(describe), checks: found.checks.map(describe) }];
  };
  return (await Promise.all(ecosystems.map(detect))).flat();
}

/** The projects in sub-folders that have checks. One that lies in another of the same ecosystem belongs to that one. */
async function detectBelow(files: ProjectFiles, paths: string[], ecosystems: Ecosystem[]): Promise<Found[]> {
  const found: Found[] = [];
  for (const ecosystem of ecosystems) {
    const taken: string[] = [];
    for (const folder of projectFolders(paths, ecosystem)) {
      if (taken.some((outer) => folder.startsWith(`${outer}/`))) continue;
      const [project] = await detectIn(filesOf(files, paths, folder), [ecosystem], folder);
      if (!project || !hasChecks(project)) continue;
      taken.push(folder);
      found.push(project);
    }
  }
  return found;
}

/** Every answer that code can give, the most trusted first. The last is always that of the manifests. */
export async function detectCandidates(files: ProjectFiles, ask: AskToolchain): Promise<ProjectCommands[]> {
  // The parsers are loaded late, so that they do not slow the start of every command.
  const [manifests, { readSources }] = await Promise.all([detectCommands(files), import('./sources/index.js')]);
  return [...(await readSources(files, manifests, ask)), manifests];
}

/** The command that serves the project to a browser. The first ecosystem that has an answer decides. */
export async function detectDevServer(files: ProjectFiles): Promise<string | undefined> {
  for (const devServer of listAll(({ commands }) => commands?.devServer)) {
    const command = await devServer(files);
    if (command !== null) return command || undefined;
  }
  return undefined;
}

/** The names of the packages that setup will install. */
export const detectPackages = async (read: ReadFile): Promise<string[]> =>
  (await Promise.all(listAll(({ commands }) => commands?.installedPackages?.(read)))).flat();
