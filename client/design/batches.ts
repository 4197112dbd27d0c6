import { isUtf8 } from 'node:buffer';
import { basename } from 'node:path';
import { create, withDraftClone } from '../../core/builds/create.js';
import { masker, readSecrets } from '../../core/config/secrets.js';
import { describeEdits, owedEdits, stagedEdits } from '../../core/design/edits.js';
import { rejectRevision } from '../../core/design/revisions.js';
import { DesignStore, DOCUMENTS } from '../../core/design/store.js';
import { Clone, EMPTY_TREE } from '../../core/git/clone.js';
import { withFiles } from '../../core/git/compose.js';
import type { BuildRecord } from '../../core/ledger/store.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import { firstLine, hasEnded } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Session } from '../session.js';
import { reconcile } from '../status.js';
import { applyToStore } from './changes.js';
import { type AgentSettings, type Project, repositoryOf, secretsOwner } from './projects.js';

const LOCKED = 'A batch of edits is in flight, so editing is locked. Wait for it to end, or cancel it.';

const prefixOf = ({ key }: Project) => `design-${key}-`;

/** Batches are numbered, and only the latest can be in flight. */
export async function latestBatch(session: Session, project: Project): Promise<BuildRecord | undefined> {
  const latest = (await session.ledger.builds.list()).find(
    ({ id, input }) => input.kind === 'design' && id.startsWith(prefixOf(project)),
  );
  if (!latest || hasEnded(latest.headline.state)) return latest;
  await reconcile(session, latest);
  return session.build(latest.id);
}

/** Returns the id for the next batch. If two batches start together, the ledger accepts only one. */
export async function assertUnlocked(session: Session, project: Project): Promise<string> {
  const latest = await latestBatch(session, project);
  if (latest && !hasEnded(latest.headline.state)) throw new InputError(LOCKED);
  return prefixOf(project) + (Number(latest?.id.slice(prefixOf(project).length) ?? 0) + 1);
}

export function documentProblem(store: DesignStore): string | null {
  const garbled = DOCUMENTS.find((name) => !isUtf8(store.readDocument(name) ?? Buffer.alloc(0)));
  return garbled ? `${garbled} is not UTF-8, so it cannot be reconciled. Save it as UTF-8.` : null;
}

/** Applies the staged edits, and has an agent propose a revision for them and for any that an earlier batch left. */
export async function applyBatch(session: Session, project: Project): Promise<void> {
  const id = await assertUnlocked(session, project);
  const store = new DesignStore(project.folder);
  if (Object.keys({ ...owedEdits(store), ...stagedEdits(store) }).length === 0)
    throw new InputError('There is nothing to apply. Edit a field first.');
  applyToStore(store);
  rejectRevision(store);
  const isNeeded = Object.keys(owedEdits(store)).length > 0 && Object.keys(store.documents()).length > 0;
  if (isNeeded && !('problem' in project.agent) && !documentProblem(store))
    await startBatch(session, project, project.agent, id);
}

async function startBatch(session: Session, project: Project, agent: AgentSettings, id: string): Promise<void> {
  const { ledger, installation } = session;
  const { home } = installation;
  const store = new DesignStore(project.folder);
  const secrets = readSecrets(home, secretsOwner(project.key));
  const title = `Reconcile the design documents of ${basename(project.folder)}`;
  const changes = describeEdits(owedEdits(store)).map((line) => `- ${firstLine(line, 200)}`);
  await withDraftClone(home, async (draftClone) => {
    const base = await cloneDocuments(store, draftClone, agent.settings.user.git);
    const input: BuildInput = {
      id,
      kind: 'design',
      goal: title,
      repo: project.folder,
      base,
      branch: '',
      capNanos: agent.capNanos,
      policy: agent.policy,
      ...(installation.hasWorker && { hostQueue: installation.queues(await ledger.id()).host }),
    };
    const goal = masker(secrets)([title, ...changes].join('\n'));
    const build = { goal, repository: repositoryOf(project.folder, base), input, settings: agent.settings, draftClone };
    if (!(await create({ home, ledger }, build, secrets))) throw new InputError(LOCKED);
    await session.startWorkflow(build);
  });
}

/** Makes a clone whose one commit holds the documents as they are now, and returns that commit. */
async function cloneDocuments(store: DesignStore, path: string, env: Record<string, string>): Promise<string> {
  await Clone.create(path, store.project, null, env);
  const clone = new Clone(path, repositoryOf(store.project, ''), env);
  const tree = await withFiles(clone, EMPTY_TREE, store.documents());
  return clone.pinCommit(await clone.commit(tree, [], 'Take the documents\n', { deliverable: false }));
}
