import { join } from 'node:path';
import { secretsOfFile } from '../config/secrets.js';
import type { Allowances } from '../config/settings.js';
import type { BuildRecord } from '../ledger/store.js';
import { BoundedMap } from '../system/collections.js';
import { filesBelow } from '../system/files.js';

const remembered = new BoundedMap<string[]>(1000);

/** The client finds the secrets in allowed files for its own home only, so another host looks in its own copies. */
export function secretsInAllowedFiles({ id, repository }: BuildRecord, { paths, copies }: Allowances): string[] {
  const sources = [...paths, ...copies.map((path) => join(repository.location, path))];
  const key = JSON.stringify([id, sources]);
  const found =
    remembered.get(key) ??
    sources.flatMap((source) =>
      [...filesBelow(source)].flatMap(({ path, content }) => secretsOfFile(join(source, path), content)),
    );
  if (found.length > 0) remembered.set(key, found);
  return found;
}
