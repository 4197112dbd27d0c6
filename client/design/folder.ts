import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { STORE } from '../../core/design/store.js';
import { MANIFESTS } from '../../core/ecosystems/detect.js';
import { realPath } from '../../worker/installation.js';
import { InputError } from '../errors.js';
import { isUrl } from '../start/repository.js';

/** The project that a path lies in, as a build would see it. Outside git, it is the folder itself. */
export function projectFolder(repo = '.'): string {
  if (isUrl(repo))
    throw new InputError(`--repo ${repo} is a URL, and a design context lives in a checkout. Clone it, and name that.`);
  const named = realPath(repo);
  if (!existsSync(named)) return named;
  if (!statSync(named).isDirectory()) throw new InputError(`--repo ${repo} is a file. Name the project's folder.`);
  let nearest: string | undefined;
  for (let folder = named; ; folder = dirname(folder)) {
    if ([STORE, ...MANIFESTS].some((name) => existsSync(join(folder, name)))) nearest ??= folder;
    if (existsSync(join(folder, '.git'))) return nearest ?? folder;
    if (folder === dirname(folder)) return named;
  }
}
