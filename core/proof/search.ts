import { posix } from 'node:path';
import type { Proof } from '../../workflows/schemas/proof.js';
import { listAll } from '../ecosystems/index.js';
import type { CommandRun } from '../ledger/evidence.js';
import { quoteIfNeeded } from '../system/command.js';
import type { Change } from './change.js';
import { breakSource, type ChangedFile, holdsTests } from './changed-files.js';
import { type Check, chooseChecks, patienceFor } from './checks.js';
import { countRan, notices } from './compare.js';
import { type Experiment, SetupFailsError } from './experiments.js';
import { listHunks } from './hunks.js';

/** With a check that is quicker than this, running some of its tests first would only add to the time. */
const WORTH_NARROWING_MS = 3000;
const MOST_NEAREST = 10;
const DEFAULT_BUDGET_MS = 120_000;

const NARROWERS = listAll(({ proof }) => proof?.narrow);

/** The test files that are named after a source file, or failing that those that changed with it. */
export function findNearestTests(source: string, paths: string[], changed: string[]): string[] {
  const stemOf = (path: string) => posix.basename(path).replace(/^test[_-]|([._-](tests?|spec)|Tests?)?\.\w+$/g, '');
  const tests = paths.filter((path) => holdsTests(path) && posix.extname(path) === posix.extname(source));
  const named = tests.filter((path) => stemOf(path) === stemOf(source));
  return [...new Set([...named, ...tests.filter((path) => changed.includes(path))])].slice(0, MOST_NEAREST);
}

/**
 * Completes a proof: breaks each changed source file in turn, and then undoes each hunk of the files that a check noticed.
 * It stops when the time is up, with what it has found by then. The level never changes.
 */
export async function searchGaps(
  { clone, tip, files, experiments, onStep }: Change,
  runsOnTip: CommandRun[],
  proof: Proof,
): Promise<Proof> {
  const { settings } = experiments.workspace.build;
  const budgetMs = settings.timeouts.proofMs ?? DEFAULT_BUDGET_MS;
  if (proof.complete || budgetMs <= 0) return proof;
  const deadline = Date.now() + budgetMs;
  const checks = await chooseChecks(clone, tip, runsOnTip);
  const found: Proof = { ...proof, unexercised: [], unguarded: [] };

  /** Returns null if the time runs out first. */
  async function runInTime(command: string, patienceMs: number) {
    const left = deadline - Date.now();
    const run = left > 0 ? await experiments.run(command, Math.min(left, patienceMs, settings.timeouts.checkMs)) : null;
    return run?.timedOut && left < patienceMs ? null : run;
  }

  const builds = checks.filter(({ executes }) => !executes);
  const narrowed = new Map<string, Check | undefined>();
  /** A check of the nearest tests alone. It is used only if it passes on the tip, and runs fewer tests than the whole. */
  async function narrowCheck({ path }: ChangedFile): Promise<Check | undefined> {
    const slow = checks.find(({ onTip }) => onTip.tests && onTip.durationMs > WORTH_NARROWING_MS)?.onTip;
    const changed = files.tests.map((each) => each.path);
    const nearest = slow ? findNearestTests(path, await clone.list(tip, '', true), changed).map(quoteIfNeeded) : [];
    const [command] =
      slow && nearest.length > 0 ? NARROWERS.flatMap((narrow) => narrow(slow.command, nearest) ?? []) : [];
    if (!slow || !command || narrowed.has(command) || Date.now() >= deadline) return narrowed.get(command ?? '');
    await experiments.prepare({ edits: [], withoutLinters: true });
    for (const { onTip } of builds) await runInTime(onTip.command, patienceFor(onTip));
    const onTip = await runInTime(command, patienceFor(slow));
    const isUseful = onTip?.outcome === 'passed' && countRan(onTip) > 0 && countRan(onTip) < countRan(slow);
    narrowed.set(command, isUseful ? { onTip, executes: true } : undefined);
    return narrowed.get(command);
  }

  /** Whether a check notices an experiment on a file, or null if the time runs out or the setup stops working. */
  async function isNoticed(file: ChangedFile, experiment: Experiment): Promise<boolean | null> {
    const nearest = await narrowCheck(file);
    if (Date.now() >= deadline) return null;
    const failedSetup = await experiments.prepare(experiment).catch((error: unknown) => {
      if (error instanceof SetupFailsError) return null;
      throw error;
    });
    if (failedSetup !== undefined) return failedSetup && true;
    const order = nearest ? [...builds, nearest, ...checks.filter(({ executes }) => executes)] : checks;
    for (const { onTip, executes } of order) {
      const run = await runInTime(onTip.command, patienceFor(onTip));
      if (!run) return null;
      if ((executes || experiment.incremental) && notices(onTip, run, proof.flaky)) return true;
    }
    return false;
  }

  const present = files.source.filter(({ after }) => after !== null);
  // If there is only one file, finding the level has shown that it is reached.
  if (present.length > 1) onStep?.('files');
  for (const file of present.length > 1 ? present : []) {
    const noticed = await isNoticed(file, { edits: [breakSource(file)] });
    if (noticed === null) return found;
    if (!noticed) found.unexercised.push(file.path);
  }
  onStep?.('hunks');
  for (const file of present.filter(({ path }) => !found.unexercised.includes(path))) {
    const hunks = await listHunks(clone, file);
    // Undoing the only hunk of a change is undoing the change.
    if (files.source.length === 1 && hunks.length === 1 && proof.level === 'proven') break;
    for (const { lines, undone } of hunks) {
      const noticed = await isNoticed(file, { edits: [undone], incremental: undone.text !== null });
      if (noticed === null) return found;
      if (!noticed) found.unguarded.push({ file: file.path, lines });
    }
  }
  return { ...found, complete: true };
}
