import type { Commands, ProjectFiles, ReadFile } from './ecosystem.js';
import { listAll } from './index.js';

/** Files that mark a folder as a project of its own. */
export const MANIFESTS = listAll(({ files }) => files?.manifests);

/** The setup and checks that a project's files call for. */
export async function detectCommands(files: ProjectFiles): Promise<Commands> {
  const detect = async (fallback: boolean) => {
    const detectors = listAll(({ commands }) => commands).filter(({ isFallback = false }) => isFallback === fallback);
    return (await Promise.all(detectors.map((each) => each.detect(files)))).filter((commands) => commands !== null);
  };
  const found = await detect(false);
  if (found.every(({ checks }) => checks.length === 0)) found.push(...(await detect(true)));
  return { setup: found.flatMap(({ setup }) => setup), checks: found.flatMap(({ checks }) => checks) };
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
