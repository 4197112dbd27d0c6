import { posix } from 'node:path';
import type { FoundCommand, ProjectCommands } from '../../../workflows/schemas/commands.js';
import { distinctAnswers } from '../distinct.js';
import type { ProjectFiles } from '../ecosystem.js';
import { ECOSYSTEMS } from '../index.js';
import { toAnswer } from './answer.js';
import { choose } from './choose.js';
import { purpose } from './classify.js';
import { type Entry, listEntries, openRepository, type RepositoryFiles } from './entries.js';
import { readGitHub } from './github.js';
import { readGitLab } from './gitlab.js';
import { inferTests } from './infer-tests.js';
import { readInstructions } from './instructions.js';
import { type Job, unreadable } from './job.js';
import type { AskToolchain } from './matrix.js';

const MAX_ENTRIES = 3000;

/** The answers of the repository's CI and of its instructions for agents. `manifests` fills their gaps. */
export async function readSources(
  files: ProjectFiles,
  manifests: ProjectCommands,
  ask: AskToolchain,
): Promise<ProjectCommands[]> {
  const ciJobs = [...(await readGitHub(files, ask)), ...(await readGitLab(files, ask))];
  const documents = await readInstructions(files);
  if (ciJobs.length + documents.length === 0) return [];
  const repository = await openRepository(files);
  const [ci, prose] = [await listAllEntries(ciJobs, repository), await listAllEntries(documents, repository)];
  const answer = async (entries: Entry[], fallback: ProjectCommands, prefersFallback: boolean) => {
    const spare = await entriesOf(fallback, repository);
    return toAnswer(choose(entries, [...spare.keys()], prefersFallback), entries, spare, repository.home);
  };

  const instructed = await answer(prose, manifests, true);
  const answers = instructed.checks.some((check) => !manifests.checks.includes(check)) ? [instructed] : [];
  const fallback = answers[0] ?? manifests;
  // CI's second answer differs only where the first has replaced some of CI's tests with the fallback's.
  if (ci.length > 0) answers.unshift(await answer(ci, fallback, true), await answer(ci, fallback, false));
  return distinctAnswers(answers);
}

async function listAllEntries(jobs: Job[], repository: RepositoryFiles): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const job of jobs) {
    if (entries.length >= MAX_ENTRIES) break;
    const report = (error: unknown) => listEntries(unreadable(job.source, error), repository);
    entries.push(...(await listEntries(job, repository).catch(report)));
  }
  const numbered = entries.map((entry, index) => ({ ...entry, index }));
  return inferTests(numbered, repository);
}

const blank = (job: Job, folder: string): Entry => ({
  ...purpose('unknown'),
  job,
  folder,
  project: folder,
  index: 0,
  text: '',
  about: '',
  env: [],
  calls: [],
  isCompound: false,
});

/** An entry for each command of a less trusted answer, so that the two can be compared. */
async function entriesOf(found: ProjectCommands, repository: RepositoryFiles): Promise<Map<Entry, FoundCommand>> {
  const entries = new Map<Entry, FoundCommand>();
  for (const each of [...found.setup, ...found.checks]) {
    const { command: text, source } = each;
    const job = { source, name: '', steps: [{ script: text, folder: repository.home, env: [] }], services: [] };
    const parts = await listEntries(job, { ...repository, home: '.' });
    const main =
      parts.findLast(({ kind }) => kind === 'test') ??
      parts.findLast(({ id }) => id) ??
      parts.at(-1) ??
      blank(job, repository.home);
    const isBuild = main.kind === 'build' || (main.kind !== 'test' && / build$/.test(text));
    const isLint = main.kind === 'lint' || (main.kind !== 'test' && each.optional);
    const owner = ECOSYSTEMS.find(
      ({ files, commands }) => !commands?.isFallback && files?.manifests?.includes(posix.basename(source)),
    );
    const entry: Entry = {
      ...main,
      text,
      kind: found.setup.includes(each) ? 'setup' : isBuild ? 'build' : isLint ? 'lint' : 'test',
      index: MAX_ENTRIES + entries.size,
      ...(owner && { ecosystems: [owner], project: posix.dirname(posix.join(repository.home, source)) }),
    };
    entries.set(entry, each);
  }
  return entries;
}
