import { posix } from 'node:path';
import { ONLY_PREPARES } from '../command-rules.js';
import type { Entry, RepositoryFiles } from './entries.js';

const ABOUT_TESTS = /test|spec|check|verif/i;

/**
 * A source with no known test command may still test a language that has no record. Its tests are then the commands that
 * run a file of the project, and that either end their job or are described as tests.
 */
export function inferTests(entries: Entry[], repository: RepositoryFiles): Entry[] {
  if (entries.some(({ kind }) => kind === 'test')) return entries;
  const runsProject = ({ kind, reason, text, calls, folder, job, index }: Entry) =>
    (kind === 'unknown' || kind === 'prepare') &&
    !reason &&
    !ONLY_PREPARES.test(text) &&
    (calls.flat().some((word) => repository.has(posix.join(folder, word))) ||
      (!job.isProse && entries.some((each) => each.job === job && each.index < index && each.kind === 'build')));
  const endsJob = (entry: Entry) =>
    !entry.job.isProse &&
    /test|check|verif|build|\bci\b/i.test(`${posix.basename(entry.job.source)} ${entry.job.name}`) &&
    entry === entries.findLast(({ job, reason }) => job === entry.job && !reason);
  return entries.map((entry) =>
    runsProject(entry) && (endsJob(entry) || ABOUT_TESTS.test(`${entry.about} ${entry.text}`))
      ? { ...entry, kind: 'test', id: `command ${entry.text}` }
      : entry,
  );
}
