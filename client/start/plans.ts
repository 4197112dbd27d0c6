import { join } from 'node:path';
import type { Repository } from '../../core/config/settings.js';
import type { Clone } from '../../core/git/clone.js';
import { parseLog } from '../../core/learning/decision-log.js';
import { DECISIONS, INDEXED, PLANS, WRITTEN } from '../../core/plans/names.js';
import { readIfPresent } from '../../core/system/files.js';

// What the repository holds under docs/plans when a build starts.

const inCheckout = ({ remote, location, subdir }: Repository, name: string) =>
  remote ? null : readIfPresent(join(location, subdir, PLANS, name));

/** Returns a separate folder for the build's plans, if they would overwrite the user's, committed or not. */
export async function ownFolder(clone: Clone, repository: Repository, id: string): Promise<string | undefined> {
  const committed = await clone.list(repository.base, PLANS);
  return WRITTEN.some((name) => committed.includes(name) || inCheckout(repository, name) !== null)
    ? `${PLANS}/${id}`
    : undefined;
}

/** Returns the checkout's plan documents that differ from the base. The agents get them as attachments. */
export async function uncommittedPlans(clone: Clone, repository: Repository): Promise<[name: string, text: string][]> {
  const found: [string, string][] = [];
  for (const name of INDEXED) {
    const text = inCheckout(repository, name);
    if (text?.trim() && text !== (await clone.read(repository.base, `${PLANS}/${name}`)))
      found.push([`${PLANS}/${name}`, text]);
  }
  return found;
}

/** Reads the base's decision log. Returns its decisions, and a warning if it has lines that are not decisions. */
export async function readDecisions(clone: Clone, { base }: Repository, onProgress: (line: string) => void) {
  const path = `${PLANS}/${DECISIONS}`;
  const { records, skipped } = parseLog((await clone.read(base, path)) ?? '');
  if (skipped.length === 0) return { decisions: records, events: [] };
  const lines = `${skipped.slice(0, 20).join(', ')}${skipped.length > 20 ? ' and more' : ''}`;
  const text = `${path}: ${skipped.length === 1 ? `line ${lines} is not a decision, and is` : `lines ${lines} are not decisions, and are`} skipped.`;
  onProgress(text);
  return { decisions: records, events: [{ key: 'decisions/skipped', kind: 'warning' as const, text }] };
}
