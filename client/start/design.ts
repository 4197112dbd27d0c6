import { join } from 'node:path';
import type { Repository } from '../../core/config/settings.js';
import { DesignStore, DOCUMENTS, RECORDS, STORE } from '../../core/design/store.js';
import type { Clone } from '../../core/git/clone.js';
import type { Documents } from '../../core/ledger/documents.js';

/** Reads the design context from the checkout, committed or not. For a URL, it reads the base commit. */
export async function readDesignContext(
  clone: Clone,
  repository: Repository,
): Promise<Documents['design-context'] | null> {
  const { remote, location, subdir, base } = repository;
  if (remote) {
    const texts: string[] = [];
    for (const path of [...Object.values(RECORDS).map((name) => `${STORE}/${name}`), ...DOCUMENTS]) {
      const text = await clone.read(base, path);
      if (text) texts.push(`${path}:\n${text}`);
    }
    return texts.length > 0 ? { text: texts.join('\n\n'), files: {} } : null;
  }
  const snapshot = new DesignStore(join(location, subdir)).snapshot() ?? new DesignStore(location).snapshot();
  const files = Object.entries(snapshot?.files ?? {}).map(([path, content]) => [path, content.toString('base64')]);
  return snapshot && { text: snapshot.text, files: Object.fromEntries(files) };
}
