import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { BuildEvent } from '../../workflows/schemas/events.js';
import type { PlannedTask } from '../../workflows/schemas/plan.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import type { Home } from '../config/home.js';
import { type Secrets, writeSecrets } from '../config/secrets.js';
import type { Settings } from '../config/settings.js';
import { Checkout } from '../git/checkout.js';
import { Clone } from '../git/clone.js';
import { importLog } from '../learning/decision-log.js';
import type { DecisionRecord } from '../ledger/decisions.js';
import type { Documents } from '../ledger/documents.js';
import type { BuildRecord, LedgerStore } from '../ledger/store.js';
import { storeTask } from '../plans/tasks.js';
import { BlockedError } from '../system/errors.js';
import { namesIn, removeTree } from '../system/files.js';

export type NewDocument = { [K in keyof Documents]: { kind: K; key: string; body: Documents[K] } }[keyof Documents];

/** A build that is ready to be stored. It is plain JSON, and the caller has masked the secrets in its texts. */
export interface NewBuild extends Pick<BuildRecord, 'goal' | 'repository' | 'input'> {
  settings: Settings;
  /** The path of a clone that holds the base. `create` moves it into the build's folder. */
  draftClone: string;
  /** The repository has no commit yet, and may not even exist. The base becomes its first commit. */
  unborn?: boolean;
  /** Ready tasks, which are stored under the key that `input.plan` names. */
  tasks?: PlannedTask[] | undefined;
  documents?: NewDocument[];
  /** The decisions that the repository's own log holds. */
  decisions?: DecisionRecord[];
  events?: BuildEvent[];
}

/** Gives `work` a path at which to make a draft clone, and afterwards removes whatever `create` has not taken. */
export async function withDraftClone<T>(home: Home, work: (draftClone: string) => Promise<T>): Promise<T> {
  // No build's id starts with an underscore. A dot would make a hidden folder, which some projects' tests trip over.
  const folder = mkdtempSync(join(home.folder('builds'), '_draft-'));
  return work(join(folder, 'clone.git')).finally(() => removeTree(folder));
}

/**
 * Stores a build in the ledger and the home. The caller then starts its workflow. Returns false, having changed nothing,
 * if another build has the id. A call may be repeated wherever it was cut off, and gives the same result.
 * The secrets are an argument of their own, so that `build` can pass through a workflow's history.
 */
export function create(
  { home, ledger }: { home: Home; ledger: LedgerStore },
  build: NewBuild,
  secrets: Secrets,
): Promise<boolean> {
  const { repository, input, settings } = build;
  return ledger.transaction(async (within) => {
    if (!(await within.builds.create(build, settings))) return isRepeat(within, build);
    assertOwnFolder(home, input.id);
    await storeContent(within, build);
    // An earlier call may have moved the draft and then failed to commit.
    const files = home.build(input.id);
    const isPlaced = !existsSync(build.draftClone) && existsSync(files.clone);
    const clone = new Clone(isPlaced ? files.clone : build.draftClone, repository, settings.user.git);
    if (input.policy.movable && repository.root)
      await within.hosts.addPack(input.id, repository.base, await clone.pack(repository.base, [repository.root]));
    if (input.policy.movable && input.merges)
      await within.hosts.addPack(
        input.id,
        input.merges.commit,
        await clone.pack(input.merges.commit, [repository.base]),
      );
    const checkout = new Checkout(repository.location, clone.env);
    if (build.unborn) await checkout.startProject(clone, repository.base, repository.target ?? 'main');
    // The files are put in place last, so that a failed start leaves no keys behind, but before the commit, so that a
    // build that the ledger knows always has them.
    if (!isPlaced) {
      await removeTree(files.root);
      mkdirSync(files.root);
      renameSync(build.draftClone, files.clone);
    }
    writeSecrets(home, input.id, secrets);
    return true;
  });
}

/** A Mac's disk ignores case, so a build would take the folder, the keys and the branch of one whose id differs only so. */
function assertOwnFolder(home: Home, id: string): void {
  const other = namesIn(home.folder('builds')).find((name) => name !== id && name.toLowerCase() === id.toLowerCase());
  if (other) throw new BlockedError(`The id ${id} differs only in case from the build ${other}. Choose another --id.`);
}

/** Two users may give the same input at once, but only the call that stored the build has taken its draft away. */
async function isRepeat(ledger: LedgerStore, { input, draftClone }: NewBuild): Promise<boolean> {
  const stored = await ledger.builds.find(input.id);
  return !existsSync(draftClone) && isDeepStrictEqual(stored?.input, JSON.parse(JSON.stringify(input)));
}

async function storeContent(ledger: LedgerStore, build: NewBuild): Promise<void> {
  const { input, tasks = [], documents = [], decisions = [], events = [] } = build;
  const { id, plan } = input;
  if (plan) {
    const summaries: TaskSummary[] = [];
    for (const task of tasks) summaries.push(await storeTask(ledger, id, plan, task));
    await ledger.content.put(id, 'plan', plan, summaries);
  }
  for (const { kind, key, body } of documents) await ledger.content.put(id, kind, key, body);
  if (decisions.length > 0) await importLog(ledger, id, decisions);
  if (events.length > 0) await ledger.content.addEvents(id, events);
}
