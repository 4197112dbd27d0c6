import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import type { Commands, Ecosystem, ProjectFiles, ReadFile } from './ecosystem.js';
import { ECOSYSTEMS, listAll } from './index.js';

/** Files that mark a folder as a project of its own. */
export const MANIFESTS = listAll(({ files }) => files?.manifests);

/** The setup and checks that a project's manifests call for. */
export async function detectCommands(files: ProjectFiles): Promise<ProjectCommands> {
  const detect = async (fallback: boolean) => {
    const ecosystems = ECOSYSTEMS.filter(({ commands }) => commands && (commands.isFallback ?? false) === fallback);
    return (await Promise.all(ecosystems.map((ecosystem) => detectWith(ecosystem, files)))).flat();
  };
  const found = await detect(false);
  if (found.every(({ checks }) => checks.length === 0)) found.push(...(await detect(true)));
  const all = (field: 'setup' | 'checks') =>
    found.flatMap((each) => each[field].map((command) => ({ command, source: each.source })));
  return { setup: all('setup'), checks: all('checks'), leftOut: [], services: [] };
}

async function detectWith(ecosystem: Ecosystem, files: ProjectFiles): Promise<Required<Commands>[]> {
  const found = await ecosystem.commands?.detect(files);
  const manifest = ecosystem.files?.manifests?.find((name) => files.names.includes(name));
  return found ? [{ ...found, source: found.source ?? manifest ?? "the project's files" }] : [];
}

/** Every answer that code can give, the most trusted first. The last is always that of the manifests. */
export async function detectCandidates(files: ProjectFiles): Promise<ProjectCommands[]> {
  return [await detectCommands(files)];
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
