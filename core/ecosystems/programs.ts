import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import { quote } from '../system/command.js';
import { findIn, foldersOf } from '../system/find-program.js';
import type { ReadFile } from './ecosystem.js';
import { listAll } from './index.js';
import { providedScripts } from './provided.js';

/** The folders that a workspace adds to the PATH, in their order there. The user's own come before `last`. */
export const programFolders = (folder: string) => ({
  wrappers: join(folder, 'wrappers'),
  first: join(folder, 'first'),
  pinned: join(folder, 'pinned'),
  last: join(folder, 'last'),
});

/** Fills those folders. `folder` must be one that commands cannot write, and `read` reads the project's files. */
export async function writePrograms(
  folder: string,
  { user, cache, read }: { user: UserEnvironment; cache: string; read: ReadFile },
): Promise<void> {
  const folders = programFolders(folder);
  for (const each of Object.values(folders)) mkdirSync(each, { recursive: true });
  for (const [path, script] of [...providedScripts(folders, cache), ...wrapperScripts(folders.wrappers, user)])
    writeFileSync(path, script, { mode: 0o755 });
  for (const findPinned of listAll(({ toolchain }) => toolchain?.pinned)) {
    const bin = await findPinned(user.toolchain, read);
    if (bin) for (const name of readdirSync(bin)) symlinkSync(join(bin, name), join(folders.pinned, name));
  }
}

/** A wrapper takes its own folder off the PATH, so that it can call the user's programs by their names. */
function wrapperScripts(folder: string, user: UserEnvironment): [path: string, script: string][] {
  return listAll(({ toolchain }) => toolchain?.wrapper)
    .filter(({ names }) => findIn(foldersOf(user.path), names[0] ?? ''))
    .flatMap(({ names, script }) =>
      names.map((name): [string, string] => [
        join(folder, name),
        `#!/usr/bin/env bash\nname=${quote(name)} own=${quote(`${folder}:`)}\nPATH=\${PATH//"$own"/}\n${script}`,
      ]),
    );
}
